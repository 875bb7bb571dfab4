//! Printing what a thread does once it has its indices.

use super::loops::Loop;
use super::{Element, Fold, Output, Pass, PassNode};
use crate::source::{KernelSource, line, stored};

/// The work at `width` neighbouring indices of the last loop.
pub(super) struct Body<'a> {
    pub pass: &'a Pass,
    pub loops: &'a [Loop],
    pub width: usize,
    pub outputs: &'a [Output],
    /// The folds that take an item here. The state of fold `n` is the variable `sn`. The results of
    /// earlier folds are in scope.
    pub folds: &'a [(usize, &'a Fold)],
}

impl Body<'_> {
    pub(super) fn print(&self, source: &mut KernelSource) {
        let (width, inner) = (self.width, self.loops.len() - 1);
        if width == 1 {
            line!(source, "constexpr int count = 1;");
        } else {
            let len = source.word(&self.loops[inner].0);
            line!(source, "const int count = lesser<Index>({width}, Index({len}) - i{inner});");
        }
        let nodes = self.needed_nodes();
        for &(_, node) in &nodes {
            if let &PassNode::Load(at) = node {
                let (first, step) = (self.address(source, at), self.step(source, at));
                let form = self.form(at);
                line!(source, "const auto a{at} = load<{form}>({first}, {step}, count);");
            }
        }
        let stores =
            || self.outputs.iter().filter_map(|output| Some((output.node, output.access?)));
        for (_, at) in stores() {
            line!(source, "Pack<{}, {width}> a{at};", self.element(at));
        }

        line!(source, "#pragma unroll\nfor (int k = 0; k < {width}; k++) {{");
        for (number, node) in nodes {
            let value = self.value(source, node);
            line!(source, "const auto v{number} = {value};");
        }
        for (node, at) in stores() {
            line!(source, "a{at}.at[k] = convert<{}>(v{node});", self.element(at));
        }
        for (number, Fold { reducer, operand, position, .. }) in self.folds {
            let position = position.map_or("0".into(), |position| format!("v{position}"));
            line!(source, "if (k < count) {reducer}::add(s{number}, v{operand}, {position});");
        }
        line!(source, "}}");

        for (_, at) in stores() {
            let (first, step) = (self.address(source, at), self.step(source, at));
            // Each block that shares a fold has a state of its own to store.
            let is_state = matches!(self.pass.accesses[at].element, Element::State(_));
            let own = if is_state { " + split" } else { "" };
            line!(source, "store<{}>({first}{own}, {step}, count, a{at});", self.form(at));
        }
    }

    /// The nodes that the outputs and folds depend on, in order, without the folds themselves.
    fn needed_nodes(&self) -> Vec<(usize, &PassNode)> {
        let nodes = &self.pass.nodes;
        let mut is_needed = vec![false; nodes.len()];
        let items =
            self.folds.iter().flat_map(|(_, fold)| fold.position.into_iter().chain([fold.operand]));
        let outputs = self.outputs.iter().map(|output| output.node);
        outputs.chain(items).for_each(|node| is_needed[node] = true);
        for (number, node) in nodes.iter().enumerate().rev() {
            if let (true, PassNode::Expression(_, operands)) = (is_needed[number], node) {
                operands.iter().for_each(|&operand| is_needed[operand] = true);
            }
        }
        let is_printed = |&(number, node): &(usize, &PassNode)| {
            is_needed[number] && !matches!(node, PassNode::Fold(_))
        };
        nodes.iter().enumerate().filter(is_printed).collect()
    }

    fn value(&self, source: &mut KernelSource, node: &PassNode) -> String {
        match node {
            PassNode::Load(at) => format!("a{at}.at[k]"),
            &PassNode::Address(at) => {
                format!("{} + k * {}", self.address(source, at), self.step(source, at))
            }
            PassNode::Number(number) => {
                let mut words = [0_u64; 2];
                bytemuck::bytes_of_mut(&mut words)[..number.bytes().len()]
                    .copy_from_slice(number.bytes());
                let words = match number.bytes().len() {
                    ..=8 => source.list(&[&words[0]]),
                    _ => source.list(&[&words[0], &words[1]]),
                };
                format!("from_words<{}>({words})", stored(number.dtype()))
            }
            PassNode::Expression(text, _) => text.clone(),
            PassNode::Fold(_) => unreachable!("it is in scope already"),
        }
    }

    fn element(&self, access: usize) -> String {
        match &self.pass.accesses[access].element {
            &Element::Stored(dtype) => stored(dtype).into(),
            Element::State(reducer) => format!("{reducer}::State"),
            Element::Nothing => unreachable!("nothing is read or written there"),
        }
    }

    /// The template arguments of `load` and `store`.
    fn form(&self, access: usize) -> String {
        format!("{}, {}", self.width, self.pass.is_aligned(access, self.loops, self.width))
    }

    /// The pointer to the first element here, or its offset if there is no memory.
    fn address(&self, source: &mut KernelSource, access: usize) -> String {
        let mut text = match &self.pass.accesses[access] {
            own if own.element == Element::Nothing => "i64(0)".into(),
            own => format!("static_cast<{}*>({})", self.element(access), source.word(&own.first)),
        };
        text += " + (0";
        for (number, (_, strides)) in
            self.loops.iter().enumerate().filter(|(_, each)| each.1[access] != 0)
        {
            text += &format!(" + i{number} * {}", stride(source, strides[access]));
        }
        text + ")"
    }

    fn step(&self, source: &mut KernelSource, access: usize) -> String {
        let inner = self.loops.last().filter(|_| self.width > 1);
        stride(source, inner.map_or(0, |(_, strides)| strides[access]))
    }
}

/// The strides that change the machine code are part of the text. Others are arguments, so that one
/// kernel serves many shapes.
fn stride(source: &mut KernelSource, stride: isize) -> String {
    match stride {
        0 | 1 => stride.to_string(),
        _ => format!("Index({})", source.steady_word(&stride)),
    }
}
