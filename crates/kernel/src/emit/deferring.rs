//! Putting the code that rarely runs after all the rest, so that the usual path takes no jump.

use asmkit::Label;
use smallvec::SmallVec;

use super::{Emitter, Place, Placed, Register, Registers};
use crate::form::{Access, Condition};
use crate::{Op, Type};

type Step<'a, E> = Box<dyn FnOnce(&mut E) + 'a>;

/// An emitter that can hold back what it is given until it finishes.
pub(super) struct Deferring<'a, E> {
    emitter: &'a mut E,
    /// The steps of each rare arm that is open.
    open: Vec<Vec<Step<'a, E>>>,
    closed: Vec<Step<'a, E>>,
}

impl<'a, E: Emitter> Deferring<'a, E> {
    pub(super) fn new(emitter: &'a mut E) -> Self {
        Self { emitter, open: Vec::new(), closed: Vec::new() }
    }

    pub(super) fn defer(&mut self) {
        self.open.push(Vec::new());
    }

    /// Ends what [`defer`](Self::defer) began. That code must end in a jump.
    pub(super) fn resume(&mut self) {
        self.closed.extend(self.open.pop().expect("something is deferred"));
    }

    fn then(&mut self, step: impl FnOnce(&mut E) + 'a) {
        match self.open.last_mut() {
            Some(steps) => steps.push(Box::new(step)),
            None => step(self.emitter),
        }
    }
}

fn owned(operands: &[Placed]) -> SmallVec<[Placed; 3]> {
    operands.into()
}

impl<E: Emitter> Emitter for Deferring<'_, E> {
    const FRAME: Register = E::FRAME;

    fn registers(&self) -> Registers {
        self.emitter.registers()
    }

    fn takes(&self, op: Op, position: usize, operand: Placed) -> bool {
        self.emitter.takes(op, position, operand)
    }

    fn transfer(&mut self, ty: Type, to: Place, from: Place) {
        self.then(move |emitter| emitter.transfer(ty, to, from));
    }

    fn compute(&mut self, op: Op, result: Placed, operands: &[Placed]) {
        let operands = owned(operands);
        self.then(move |emitter| emitter.compute(op, result, &operands));
    }

    fn choose(&mut self, condition: Condition, result: Placed, operands: &[Placed]) {
        let operands = owned(operands);
        self.then(move |emitter| emitter.choose(condition, result, &operands));
    }

    fn load(&mut self, access: Access, result: Placed, address: &[Placed]) {
        let address = owned(address);
        self.then(move |emitter| emitter.load(access, result, &address));
    }

    fn store(&mut self, access: Access, value: Placed, address: &[Placed]) {
        let address = owned(address);
        self.then(move |emitter| emitter.store(access, value, &address));
    }

    fn prefetch(&mut self, access: Access, address: &[Placed]) {
        let address = owned(address);
        self.then(move |emitter| emitter.prefetch(access, &address));
    }

    fn call(&mut self, function: usize, live: Registers, widest: usize) {
        self.then(move |emitter| emitter.call(function, live, widest));
    }

    fn label(&mut self) -> Label {
        self.emitter.label()
    }

    fn bind(&mut self, label: Label) {
        self.then(move |emitter| emitter.bind(label));
    }

    fn jump(&mut self, to: Label) {
        self.then(move |emitter| emitter.jump(to));
    }

    fn jump_if(&mut self, condition: Condition, operands: &[Placed], to: Label) {
        let operands = owned(operands);
        self.then(move |emitter| emitter.jump_if(condition, &operands, to));
    }

    fn finish(&mut self, save_area: i32) {
        if !self.closed.is_empty() {
            let end = self.emitter.label();
            self.emitter.jump(end);
            self.closed.drain(..).for_each(|step| step(self.emitter));
            self.emitter.bind(end);
        }
        self.emitter.finish(save_area);
    }
}
