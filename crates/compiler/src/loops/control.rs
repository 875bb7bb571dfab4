//! Branches, loops and checks on arrays.

use std::iter::zip;

use polyad_core::layout::Index;
use polyad_core::{DType, Error, ErrorKind};
use polyad_kernel::{Op, Stored, Type, Value};

use super::held::{Contents, is_small};
use super::{Held, LoopBuilder};
use crate::item::Item;

/// The iterations from one poll of the host to the next, where nothing else calls it.
const POLL_INTERVAL: i64 = 1024;

/// A part of a program: it takes arrays and gives arrays.
pub type Block<'a> = &'a mut dyn FnMut(&mut LoopBuilder, Vec<Held>) -> Option<Vec<Held>>;

/// `arrays`, with those that are held in registers taking their items from `values`.
fn with_values(arrays: Vec<Held>, values: &[Value]) -> Vec<Held> {
    let mut values = values.iter();
    let one = |x: Held| match x.is_few() {
        true => Held::of_items(
            x.dtype,
            x.shape(),
            values.by_ref().take(x.layout.size()).map(|&value| Item { dtype: x.dtype, value }),
        ),
        false => x,
    };
    arrays.into_iter().map(one).collect()
}

fn assert_alike(a: &[Held], b: &[Held]) {
    assert!(a.iter().map(|x| (x.dtype, x.shape())).eq(b.iter().map(|x| (x.dtype, x.shape()))));
}

impl LoopBuilder {
    /// The items of those `arrays` that are held in registers between blocks.
    fn values(&mut self, arrays: &[Held]) -> Vec<Value> {
        let items =
            Vec::from_iter(arrays.iter().filter(|x| x.is_few()).flat_map(|x| self.items(x)));
        items.into_iter().map(|item| self.unit.plain(item).value).collect()
    }

    fn truth(&mut self, condition: &Held) -> Value {
        assert!(condition.dtype == DType::Bool && condition.layout.size() == 1);
        self.items(condition)[0].value
    }

    /// Makes the kernel fail unless a 0-d boolean is true.
    pub fn require(
        &mut self,
        condition: &Held,
        kind: ErrorKind,
        operation: &'static str,
        message: &str,
    ) {
        let (holds, message) = (self.truth(condition), message.to_owned());
        let fails = self.unit.builder.not(holds);
        self.unit.rarely(fails, |unit| {
            unit.call("refuse", &[], move |_| Err(Error::new(kind, operation, message.as_str())))
        });
    }

    /// What the first of the `arms` gives for the `inputs` if a 0-d boolean is true, and else the second.
    pub fn branch(
        &mut self,
        condition: &Held,
        inputs: Vec<Held>,
        [yes, no]: [Block; 2],
    ) -> Option<Vec<Held>> {
        let truth = self.truth(condition);
        self.unit.builder.begin_if(truth);
        let first = yes(self, inputs.iter().map(Held::lend).collect())?;
        // Both arms must leave a result in one place: a small one is copied there, and a large one is an input.
        let place = |x: &Held| match &x.contents {
            _ if x.is_few() => Some(x.clone()),
            _ if is_small(x.dtype, x.layout.size()) => self.copy_to_memory(x),
            Contents::Memory(base, own) => {
                let lender = inputs
                    .iter()
                    .filter_map(Held::buffer)
                    .find(|buffer| buffer.number == own.number);
                Some(Held { contents: Contents::Memory(*base, lender?.clone()), ..x.clone() })
            }
            Contents::Registers(_) => None,
        };
        let lent = Vec::from_iter(inputs.iter().map(Held::lend));
        let results: Vec<_> = first.iter().map(place).collect::<Option<_>>()?;
        let given = self.values(&first);
        self.unit.builder.begin_else(&given);
        let second = no(self, lent)?;
        assert_alike(&first, &second);
        for (result, own) in zip(&results, &second).filter(|(result, _)| !result.is_few()) {
            match is_small(own.dtype, own.layout.size()) {
                true => self.write(result, own, false),
                false => own.is(result).then_some(())?,
            }
        }
        let given = self.values(&second);
        Some(with_values(results, &self.unit.builder.end_if(&given)))
    }

    pub(super) fn restart_countdown(&mut self) {
        let interval = self.unit.builder.word(POLL_INTERVAL);
        self.unit.builder.store(interval, Stored::Whole, self.countdown);
    }

    /// Counts an iteration, and now and then lets the host stop the kernel.
    fn poll(&mut self) {
        let (builder, countdown) = (&mut self.unit.builder, self.countdown);
        let before = builder.load(Type::WORD, Stored::Whole, countdown);
        let left = builder.with_bits(Op::Subtract, before, 1);
        builder.store(left, Stored::Whole, countdown);
        let is_due = builder.with_bits(Op::Equal, left, 0);
        builder.begin_unless(is_due);
        builder.begin_else(&[]);
        self.restart_countdown();
        self.unit.call("poll", &[], |_| Ok(()));
        self.unit.builder.end_if(&[]);
    }

    /// Gives each part of a loop's state that is not held in registers memory of its own. A large part
    /// stays where it is.
    fn settle(&mut self, state: Vec<Held>) -> Option<Vec<Held>> {
        let one = |x: Held| {
            if x.is_few() || !is_small(x.dtype, x.layout.size()) {
                Some(x)
            } else {
                self.exclusive(x)
            }
        };
        state.into_iter().map(one).collect()
    }

    /// Moves the `next` state into the memory of the `state`, and returns the values to carry.
    fn carry(&mut self, state: &[Held], next: &[Held]) -> Option<Vec<Value>> {
        assert_alike(state, next);
        let (values, mut moves) = (self.values(next), Vec::new());
        for (own, next) in zip(state, next).filter(|(own, next)| !own.is_few() && !next.is(own)) {
            is_small(own.dtype, own.layout.size()).then_some(())?;
            let is_in_state = next.buffer().is_some_and(|buffer| {
                state.iter().filter_map(Held::buffer).any(|own| own.number == buffer.number)
            });
            moves.push((own, if is_in_state { self.copy_to_memory(next)? } else { next.clone() }));
        }
        moves.iter().for_each(|(own, next)| self.write(own, next, false));
        Some(values)
    }

    /// The sub-array at a `position` that is inside the first axis of `whole`.
    fn item_at(&mut self, whole: &Held, position: Value) -> Held {
        self.shifted(
            whole,
            whole.layout.slice(&[Index::At(0)]).expect("it has items"),
            [(0, position)],
        )
    }

    /// The last state of a loop with an iteration for each of `len` positions. The `body` takes an item of
    /// each `sliced` array and then the state. It gives the next state, and an item of each of the `stacks`.
    pub fn repeat_each(
        &mut self,
        (len, reverse): (usize, bool),
        sliced: &[Held],
        state: Vec<Held>,
        stacks: &[Held],
        body: Block,
    ) -> Option<Vec<Held>> {
        assert!(
            sliced.iter().chain(stacks).all(|x| x.shape()[0] == len)
                && stacks.iter().all(Held::is_exclusive)
        );
        if len == 0 {
            return Some(state);
        }
        let (sliced, state) =
            (Vec::from_iter(sliced.iter().map(|x| self.in_memory(x))), self.settle(state)?);
        let (first, step, end) =
            if reverse { (len as i64 - 1, -1_i64, -1) } else { (0, 1, len as i64) };
        let initial = [self.values(&state), vec![self.unit.builder.word(first)]].concat();
        let carried = self.unit.builder.begin_loop(&initial);
        let position = carried[carried.len() - 1];
        let mut inputs = Vec::from_iter(sliced.iter().map(|whole| self.item_at(whole, position)));
        inputs.extend(with_values(state.iter().map(Held::lend).collect(), &carried));
        let outputs = body(self, inputs)?;
        let (next, items) = outputs.split_at(state.len());
        for (stack, item) in zip(stacks, items) {
            let place = self.item_at(stack, position);
            self.write(&place, item, false);
        }
        let mut values = self.carry(&state, next)?;
        self.poll();
        let builder = &mut self.unit.builder;
        values.push(builder.with_bits(Op::Add, position, step as u64));
        let is_done = builder.with_bits(Op::Equal, values[values.len() - 1], end as u64);
        let goes_on = builder.not(is_done);
        builder.continue_if(goes_on);
        builder.end_loop(&carried, &values);
        Some(with_values(state, &values))
    }

    /// The last state of a loop that goes on while `test` of the state gives true.
    pub fn repeat_while(
        &mut self,
        state: Vec<Held>,
        test: Block,
        body: Block,
    ) -> Option<Vec<Held>> {
        let state = self.settle(state)?;
        let initial = self.values(&state);
        let carried = self.unit.builder.begin_loop(&initial);
        let answer = test(self, with_values(state.clone(), &carried))?.remove(0);
        let goes_on = self.truth(&answer);
        drop(answer);
        self.unit.builder.continue_if(goes_on);
        let next = body(self, with_values(state.iter().map(Held::lend).collect(), &carried))?;
        let values = self.carry(&state, &next)?;
        self.poll();
        self.unit.builder.end_loop(&carried, &values);
        Some(with_values(state, &carried))
    }
}
