//! Turning a region's formulas into instructions.

use std::collections::{HashMap, HashSet};

use polyad_core::primitive::{Formula, Fused, Primitive, ReduceOp, Region, Store};
use polyad_core::{DType, Operand};

use super::allocate::allocate;
use super::chain::{Action, Chain, Link};
use super::code::{Code, Instruction, Side};
use super::geometry::Geometry;
use super::links::{Term, links};
use super::register::{Location, Register, Span, VirtualRegister};
use crate::arithmetic::has_same_bits;
use crate::elementwise::{self, Kernel, cast};
use crate::reduce::{Erased, reducer};

enum Step {
    Ready(Instruction),
    Chain(Vec<Term>),
}

struct Emitter<'a> {
    geometry: &'a Geometry,
    registers: Vec<VirtualRegister>,
    steps: Vec<Step>,
    /// The chain that is being built. Instructions that do not depend on it are placed before it.
    open: Vec<Term>,
    /// The copies of registers that have been made with another span or dtype.
    forms: HashMap<(Register, Span, DType), Register>,
    code: Code,
}

pub(super) fn code(region: &Region, geometry: &Geometry) -> Code {
    let (registers, steps, open, forms, code) = Default::default();
    let mut emitter = Emitter { geometry, registers, steps, open, forms, code };
    let (mut values, mut accesses) = (Vec::<Register>::new(), 0..);
    for node in &region.nodes {
        let register = match &node.formula {
            Formula::Load { .. } => emitter.load(accesses.next().expect("there is no end")),
            &Formula::Constant(constant) => emitter.register(
                constant.dtype(),
                Span::One,
                Some(Location::Constant(constant)),
                true,
            ),
            Formula::Map(primitive, operands) => {
                let operands = Vec::from_iter(operands.iter().map(|&node| values[node]));
                let result = emitter.map(*primitive, &operands);
                emitter.converted(result, node.dtype)
            }
            &Formula::Fold(op, operand) => {
                assert!(geometry.tile.columns == geometry.whole.columns, "a row is held whole");
                emitter.fold_rows(op, values[operand])
            }
        };
        assert!(has_same_bits(emitter.registers[register].dtype, node.dtype));
        values.push(emitter.retyped(register, node.dtype));
    }
    for (store, access) in region.stores.iter().zip(accesses) {
        emitter.store(store, values[store.node], access);
    }
    emitter.finish()
}

impl Emitter<'_> {
    fn register(
        &mut self,
        dtype: DType,
        span: Span,
        location: Option<Location>,
        is_stationary: bool,
    ) -> Register {
        self.registers.push(VirtualRegister { dtype, span, location, is_stationary, reads: 0 });
        self.registers.len() - 1
    }

    /// New scratch for something that is computed from `inputs`.
    fn result_of(&mut self, inputs: &[Register], dtype: DType, span: Span) -> Register {
        inputs.iter().for_each(|&input| self.registers[input].reads += 1);
        let is_stationary = inputs.iter().all(|&input| self.registers[input].is_stationary);
        self.register(dtype, span, None, is_stationary)
    }

    /// Adds the instruction that sets `out`.
    fn push(&mut self, out: Register, instruction: Instruction) {
        if self.registers[out].is_stationary {
            return self.code.setup.push(instruction);
        }
        let used = instruction.registers();
        if self.open.iter().any(|term| used.contains(&term.out)) {
            self.close_chain();
        }
        self.steps.push(Step::Ready(instruction));
    }

    fn close_chain(&mut self) {
        if !self.open.is_empty() {
            self.steps.push(Step::Chain(std::mem::take(&mut self.open)));
        }
    }

    /// A register's own strides.
    fn side(&self, register: Register) -> Side {
        let (row, column) = match self.registers[register].span {
            Span::One => (0, 0),
            Span::Rows => (1, 0),
            Span::Tile => (self.geometry.tile.columns as isize, 1),
        };
        Side { register, row, column }
    }

    fn copy(&mut self, to: Side, from: Side, span: Span) {
        let dtype = self.registers[to.register].dtype;
        self.count(span, 2 * dtype.itemsize());
        let (rows, columns) = (span >= Span::Rows, span == Span::Tile);
        self.push(to.register, Instruction::Copy { to, from, dtype, rows, columns });
    }

    fn count(&mut self, span: Span, cost: usize) {
        self.code.cost += if span == Span::Tile { cost } else { 0 };
    }

    /// The memory of an access, as one side of a copy; and whether it can serve as a register.
    fn memory(&mut self, number: usize, is_stationary: bool) -> (Side, bool) {
        let (geometry, access) = (self.geometry, &self.geometry.accesses[number]);
        let (span, is_usable) = match (access.row, access.column) {
            (row, 0) if row == 0 || geometry.tile.rows == 1 => (Span::One, true),
            (row, 0) => (Span::Rows, row == 1),
            _ => (Span::Tile, geometry.is_packed(access)),
        };
        self.count(span, access.dtype.itemsize());
        let register =
            self.register(access.dtype, span, Some(Location::Access(number)), is_stationary);
        (Side { register, row: access.row, column: access.column }, is_usable)
    }

    fn load(&mut self, access: usize) -> Register {
        let (memory, is_usable) =
            self.memory(access, self.geometry.is_stationary(&self.geometry.accesses[access]));
        if is_usable {
            return memory.register;
        }
        let VirtualRegister { dtype, span, .. } = self.registers[memory.register];
        let staged = self.result_of(&[memory.register], dtype, span);
        self.copy(self.side(staged), memory, span);
        staged
    }

    /// The same value with at least `span`.
    fn spread(&mut self, register: Register, span: Span) -> Register {
        let VirtualRegister { dtype, span: own, .. } = self.registers[register];
        if own >= span {
            return register;
        }
        if let Some(&spread) = self.forms.get(&(register, span, dtype)) {
            return spread;
        }
        let spread = self.result_of(&[register], dtype, span);
        self.copy(self.side(spread), self.side(register), span);
        self.forms.insert((register, span, dtype), spread);
        spread
    }

    /// The same value in `dtype`, or in one with the same bits.
    fn converted(&mut self, register: Register, dtype: DType) -> Register {
        let VirtualRegister { dtype: own, span, .. } = self.registers[register];
        if has_same_bits(own, dtype) {
            return register;
        }
        if let Some(&converted) = self.forms.get(&(register, span, dtype)) {
            return converted;
        }
        let converted = self.call(cast(own, dtype), &[register]);
        self.forms.insert((register, span, dtype), converted);
        converted
    }

    /// The same bits as `dtype`. It matters for integers, whose sign decides how they widen.
    fn retyped(&mut self, register: Register, dtype: DType) -> Register {
        let VirtualRegister { dtype: own, span, .. } = self.registers[register];
        if own == dtype {
            return register;
        }
        let copy = self.result_of(&[register], dtype, span);
        self.copy(self.side(copy), self.side(register), span);
        copy
    }

    fn widest_span(&self, operands: &[Register]) -> Span {
        operands.iter().map(|&operand| self.registers[operand].span).max().unwrap_or(Span::One)
    }

    fn call(&mut self, kernel: Kernel, operands: &[Register]) -> Register {
        let span = self.widest_span(operands);
        let prepare = |(&operand, dtype)| {
            let converted = self.converted(operand, dtype);
            self.spread(converted, span)
        };
        let operands = Vec::from_iter(operands.iter().zip(kernel.inputs).map(prepare));
        let out = self.result_of(&operands, kernel.output, span);
        let inputs = std::array::from_fn(|at| operands[at.min(operands.len() - 1)]);
        self.count(span, kernel.effort * kernel.inputs[1].itemsize());
        self.push(out, Instruction::Call { kernel: kernel.run, out, inputs, span });
        out
    }

    fn map(&mut self, primitive: Primitive, operands: &[Register]) -> Register {
        let inputs = Vec::from_iter(operands.iter().map(|&operand| self.registers[operand]));
        let varies = self.widest_span(operands) == Span::Tile
            && inputs.iter().any(|register| !register.is_stationary);
        let (kernel, result, order) = match (primitive, Action::of(primitive).filter(|_| varies)) {
            (Primitive::Unary { dtype, .. } | Primitive::Binary { dtype, .. }, Some(action)) => {
                return self.chain(action, dtype, operands);
            }
            (Primitive::Unary { op, dtype }, _) => {
                (elementwise::unary(op, dtype), op.output().dtype(dtype), &[0][..])
            }
            (Primitive::Binary { op, dtype }, _) => {
                let fixed = match &inputs[1].location {
                    Some(Location::Constant(second)) => Some(Operand::from(second)),
                    _ => None,
                };
                let (kernel, order) = elementwise::binary(
                    op,
                    dtype,
                    [inputs[0].dtype, inputs[1].dtype],
                    fixed.as_ref(),
                );
                (kernel, op.output().dtype(dtype), order)
            }
            (Primitive::Select { dtype }, _) => (elementwise::select(dtype), dtype, &[0, 1, 2][..]),
            (Primitive::Copy { dtype, .. }, _) => return self.converted(operands[0], dtype),
            _ => panic!("{primitive:?} is not element-wise"),
        };
        let out = self.call(kernel, &Vec::from_iter(order.iter().map(|&at| operands[at])));
        // Signed integers share the kernels of unsigned ones.
        if has_same_bits(kernel.output, result) {
            self.registers[out].dtype = result;
        }
        out
    }

    fn chain(&mut self, action: Action, dtype: DType, operands: &[Register]) -> Register {
        let prepare = |&operand: &Register| {
            let converted = self.converted(operand, dtype);
            let is_single = self.registers[converted].span == Span::One;
            if is_single { converted } else { self.spread(converted, Span::Tile) }
        };
        let operands = Vec::from_iter(operands.iter().map(prepare));
        let (action, operands) = match (action, &operands[..]) {
            (Action::Multiply, [a, b]) if a == b => (Action::Square, &operands[..1]),
            _ => (action, &operands[..]),
        };
        if self.open.first().is_some_and(|term| self.registers[term.out].dtype != dtype) {
            self.close_chain();
        }
        let out = self.result_of(operands, dtype, Span::Tile);
        self.count(Span::Tile, dtype.itemsize() / 4);
        self.open.push(Term { action, out, first: operands[0], second: operands.get(1).copied() });
        out
    }

    fn reducer(&self, op: ReduceOp, register: Register) -> Erased {
        let dtype = self.registers[register].dtype;
        let reducer = reducer(op, dtype, false);
        assert!(Fused::can_fold(op, dtype) && reducer.keeps_only(dtype));
        reducer
    }

    fn fold_rows(&mut self, op: ReduceOp, operand: Register) -> Register {
        let (input, reducer) = (self.spread(operand, Span::Tile), self.reducer(op, operand));
        let span = if self.geometry.tile.rows > 1 { Span::Rows } else { Span::One };
        let out = self.result_of(&[input], self.registers[input].dtype, span);
        // The last block of columns may be narrower than the others.
        self.registers[out].is_stationary &=
            self.geometry.tile.columns == self.geometry.whole.columns;
        self.count(Span::Tile, self.registers[input].dtype.itemsize());
        self.push(out, Instruction::FoldRows { reducer, out, input });
        out
    }

    fn store(&mut self, store: &Store, mut value: Register, access: usize) {
        let (memory, is_usable) = self.memory(access, false);
        let VirtualRegister { dtype, span, location, .. } = self.registers[memory.register];
        match store.fold {
            Some(op) if span == Span::Tile => {
                let (input, reducer) = (self.spread(value, Span::Tile), self.reducer(op, value));
                self.registers[input].reads += 1;
                let [sums, spare] = [(); 2].map(|()| self.register(dtype, Span::Tile, None, false));
                self.count(Span::Tile, dtype.itemsize());
                self.push(sums, Instruction::FoldColumns { reducer, sums, spare, input });
                let from = self.side(sums);
                let copy =
                    Instruction::Copy { to: memory, from, dtype, rows: false, columns: true };
                return self.code.each_strip.push(copy);
            }
            Some(op) => value = self.fold_rows(op, value),
            None => {}
        }
        let register = &mut self.registers[value];
        assert!(register.span <= span);
        register.reads += 1;
        if is_usable
            && register.span == span
            && register.location.is_none()
            && !register.is_stationary
        {
            register.location = location;
        } else {
            self.copy(memory, self.side(value), span);
        }
    }

    /// The access behind `register`, if it streams through an array and trails no other access.
    fn stream(&self, register: Register) -> Option<usize> {
        let VirtualRegister { location, span, is_stationary, .. } = self.registers[register];
        let Some(Location::Access(access)) = location else { return None };
        (span == Span::Tile && !is_stationary && !self.geometry.trails(access)).then_some(access)
    }

    fn finish(mut self) -> Code {
        self.close_chain();
        let (steps, mut fetched) = (std::mem::take(&mut self.steps), HashSet::new());
        let instruction = |step| match step {
            Step::Ready(instruction) => instruction,
            Step::Chain(terms) => {
                let (dtype, links) =
                    (self.registers[terms[0].out].dtype, links(&terms, &self.registers));
                let is_new = |&register: &Register| {
                    self.stream(register).is_some_and(|access| fetched.insert(access))
                };
                let streams = links.iter().flat_map(Link::registers).filter(is_new).collect();
                Instruction::Chain(Chain { dtype, links, streams })
            }
        };
        let each_tile = steps.into_iter().map(instruction).collect();
        allocate(Code { each_tile, ..self.code }, &self.registers, self.geometry.tile)
    }
}
