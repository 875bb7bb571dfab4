//! Branches and loops on arrays.

use std::iter::zip;

use polyad_core::DType;
use polyad_core::primitive::{ArrayType, Entry, Number, Path, Step, UNKNOWN};
use polyad_kernel::{Op, Stored, Type, Value};

use super::fixed::{Fixed, is_few, is_small};
use super::slots::Slot;
use super::{Held, LoopBuilder};
use crate::item::Item;

/// The iterations from one poll of the host to the next, where nothing else calls it.
const POLL_INTERVAL: i64 = 2048;
/// An innermost loop with at most so many iterations leaves polling to those around it.
const BRIEF: i128 = 1024;

/// A part of a program: it takes arrays and gives arrays.
pub type Block<'a> = &'a mut dyn FnMut(&mut LoopBuilder, Vec<Held>) -> Option<Vec<Held>>;

/// The way in which an integer changes from one iteration to the next. It never wraps.
#[derive(Clone, Copy, PartialEq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Trend {
    Rises,
    Falls,
}

/// What is known of a part of a loop's state, or of a branch's result.
pub struct Carried {
    /// Its type.
    pub ty: ArrayType,
    /// The input that it is, with some elements written. For a loop, that is the same part of the state.
    pub source: Option<usize>,
    /// For a loop, how it changes.
    pub trend: Option<Trend>,
}

/// Where a value is wherever paths meet.
enum Place {
    Registers,
    /// In the memory of this array.
    Memory(Held),
    /// At the start of a slot's block. Its unknown lengths are in registers.
    Slot(Slot),
}

impl LoopBuilder {
    pub(super) fn truth(&mut self, condition: &Held) -> Value {
        self.single(condition)
            .filter(|item| item.dtype == DType::Bool)
            .expect("it is one boolean")
            .value
    }

    /// A place that is not that of any input.
    fn new_place(&mut self, ty: &ArrayType) -> Place {
        match ty.is_dynamic() {
            false if is_few(ty.dtype, ty.size()) => Place::Registers,
            false if is_small(ty.dtype, ty.size()) => Place::Memory(self.blank(ty)),
            _ => Place::Slot(self.new_slot()),
        }
    }

    /// Puts `values` in their `places`, and returns what goes in registers. Any of them may be in the
    /// place of another.
    fn settle(&mut self, places: &[Place], types: &[Carried], values: Vec<Held>) -> Vec<Value> {
        assert_eq!(values.len(), places.len());
        let (mut words, mut writes, mut swaps) = (Vec::new(), Vec::new(), Vec::new());
        for ((place, Carried { ty, .. }), x) in zip(zip(places, types), values) {
            let lens = self.lens(&x);
            let fits = |(&own, &len): (&usize, &Value)| {
                own == UNKNOWN || self.unit.known(len) == Some(own as isize)
            };
            assert!(
                x.dtype() == ty.dtype
                    && lens.len() == ty.shape.len()
                    && zip(&ty.shape, &lens).all(fits)
            );
            match place {
                Place::Registers => {
                    let x = self.fixed(x);
                    words
                        .extend(self.items(&x).into_iter().map(|item| self.unit.plain(item).value));
                }
                Place::Memory(own) if self.coincide(own, &x) => {}
                Place::Memory(own) => {
                    self.overwrites_argument |=
                        own.buffer().is_some_and(|buffer| buffer.number <= self.parameters.len());
                    let is_in_the_way = places.iter().any(
                        |place| matches!(place, Place::Memory(own) if own.shares_memory_with(&x)),
                    );
                    writes.push((own, if is_in_the_way { self.copy(&x) } else { x }));
                }
                &Place::Slot(slot) => {
                    words.extend(
                        zip(&ty.shape, lens)
                            .filter(|(own, _)| **own == UNKNOWN)
                            .map(|(_, len)| len),
                    );
                    if self.slot_of(&x) != Some(slot) {
                        let spare = self.new_slot();
                        self.move_into(spare, x);
                        swaps.push((slot, spare));
                    }
                }
            }
        }
        writes.iter().for_each(|(own, x)| self.write_all(own, x));
        swaps.into_iter().for_each(|(slot, spare)| self.swap_blocks(slot, spare));
        words
    }

    /// The arrays that [`settle`](Self::settle) left in `places` and `words`.
    fn settled(&mut self, places: &[Place], types: &[Carried], words: &[Value]) -> Vec<Held> {
        let mut words = words.iter().copied();
        let one = |(place, Carried { ty, .. }): (&Place, &Carried)| match place {
            Place::Registers => {
                let items =
                    words.by_ref().take(ty.size()).map(|value| Item { dtype: ty.dtype, value });
                Fixed::of_items(ty.dtype, &ty.shape, items).into()
            }
            Place::Memory(own) => own.clone(),
            &Place::Slot(slot) => {
                let lens =
                    self.lens_of(ty, |_, _| words.next().expect("each unknown length is carried"));
                self.in_slot(slot, ty.dtype, &lens)
            }
        };
        zip(places, types).map(one).collect()
    }

    /// What the first of the `arms` gives for the `inputs` if a 0-d boolean is true, and else the second.
    pub fn branch(
        &mut self,
        condition: &Held,
        inputs: Vec<Held>,
        results: &[Carried],
        arms: [Block; 2],
    ) -> Option<Vec<Held>> {
        let truth = self.truth(condition);
        if let Some(bits) = self.unit.builder.bits_of(truth) {
            return arms.into_iter().nth(usize::from(bits == 0))?(self, inputs);
        }
        let is_source = |at: usize| {
            results.iter().any(|result| result.source == Some(at)) && inputs[at].is_exclusive()
        };
        let is_source = Vec::from_iter((0..inputs.len()).map(is_source));
        let [first, second] = [(); 2]
            .map(|()| Vec::from_iter(zip(&inputs, &is_source).map(|(x, &stays)| x.lend(!stays))));
        let place = |result: &Carried| match result.source {
            Some(at) if is_source[at] => Place::Memory(inputs[at].clone()),
            _ => self.new_place(&result.ty),
        };
        let (places, [yes, no]) = (Vec::from_iter(results.iter().map(place)), arms);
        self.unit.builder.begin_if(truth);
        let values = yes(self, first)?;
        let words = self.settle(&places, results, values);
        self.unit.builder.begin_else(&words);
        let values = no(self, second)?;
        let words = self.settle(&places, results, values);
        let words = self.unit.builder.end_if(&words);
        Some(self.settled(&places, results, &words))
    }

    pub(super) fn restart_countdown(&mut self) {
        let interval = self.unit.builder.word(POLL_INTERVAL);
        self.unit.builder.store(interval, Stored::Whole, self.countdown);
    }

    fn iterations_left(&mut self) -> Value {
        self.unit.builder.load(Type::WORD, Stored::Whole, self.countdown)
    }

    /// One less than the iterations that were `left`. When none are, the host may stop the kernel.
    fn count_down(&mut self, left: Value) -> Value {
        let builder = &mut self.unit.builder;
        let left = builder.with_bits(Op::Subtract, left, 1);
        let is_due = builder.with_bits(Op::Equal, left, 0);
        builder.begin_unless(is_due);
        builder.begin_else(&[left]);
        self.unit.without_writing(|unit| unit.call("poll", &[], |_| Ok(())));
        let interval = self.unit.builder.word(POLL_INTERVAL);
        self.unit.builder.end_if(&[interval])[0]
    }

    /// Counts an iteration of the loop with this number. An innermost loop carries what is `left` in a
    /// register, and then this returns its next value.
    fn poll(&mut self, number: usize, is_brief: bool, left: Value) -> Option<Value> {
        if self.loops == number {
            return (!is_brief).then(|| self.count_down(left));
        }
        let left = self.iterations_left();
        let left = self.count_down(left);
        self.unit.builder.store(left, Stored::Whole, self.countdown);
        None
    }

    /// Gives each part of a loop's state a place. Returns those, and what starts in registers.
    fn enter(&mut self, types: &[Carried], state: Vec<Held>) -> (Vec<Place>, Vec<Value>) {
        self.loops += 1;
        let (mut places, mut values) = (Vec::new(), Vec::new());
        for (Carried { ty, source, .. }, mut x) in zip(types, state) {
            let is_lone_number = ty.shape.is_empty() && !x.is_exclusive();
            places.push(if source.is_some() && !is_lone_number {
                x = self.exclusive(x);
                Place::Memory(x.clone())
            } else {
                self.new_place(ty)
            });
            values.push(x);
        }
        let words = self.settle(&places, types, values);
        (places, words)
    }

    /// The `state` for a loop's body, which may write to it.
    fn lend_state(places: &[Place], state: &[Held]) -> Vec<Held> {
        let lend = |(place, x): (&Place, &Held)| match x.buffer() {
            Some(buffer) => x.with_buffer(buffer.lend(matches!(place, Place::Slot(_)))),
            None => x.clone(),
        };
        zip(places, state).map(lend).collect()
    }

    /// The last state of a loop with an iteration for each of `len` positions. The `body` takes an item of
    /// each `sliced` array and then the state. It gives the next state, and an item of each of the `stacks`.
    pub fn repeat_each(
        &mut self,
        (len, reverse): (usize, bool),
        sliced: &[Held],
        (types, state): (&[Carried], Vec<Held>),
        stacks: &[Held],
        body: Block,
    ) -> Option<Vec<Held>> {
        assert!(stacks.iter().all(Held::is_exclusive));
        if len == 0 {
            return Some(state);
        }
        let sliced = Vec::from_iter(sliced.iter().map(|x| Held::from(self.strided(x))));
        let (places, mut initial) = self.enter(types, state);
        let (first, step, end) =
            if reverse { (len as i64 - 1, -1_i64, -1) } else { (0, 1, len as i64) };
        initial.extend([self.iterations_left(), self.unit.builder.word(first)]);
        let carried = self.unit.builder.begin_loop(&initial);
        let (left, position, number) =
            (carried[carried.len() - 2], carried[carried.len() - 1], self.loops);
        self.unit.builder.assume_range(position, [0, len as i128 - 1]);
        let at = [Held::of_item(Item { dtype: DType::I64, value: position })];
        let item = |own: &mut Self, whole: &Held| {
            let mut key = vec![Entry::ALL; own.lens(whole).len()];
            key[0] = Entry::At(Number::Operand);
            Path(vec![Step::Key(key)])
        };
        let mut inputs = Vec::new();
        for whole in &sliced {
            let path = item(self, whole);
            inputs.push(self.slice(whole, &path, &at));
        }
        let current = self.settled(&places, types, &carried);
        inputs.extend(Self::lend_state(&places, &current));
        let mut next = body(self, inputs)?;
        for (stack, values) in zip(stacks, next.split_off(types.len())) {
            let path = item(self, stack);
            self.assign("scan", &path, false, stack.lend(false), &[values, at[0].clone()]);
        }
        let mut words = self.settle(&places, types, next);
        let counted = self.poll(number, len as i128 <= BRIEF, left);
        words.push(counted.unwrap_or(left));
        let builder = &mut self.unit.builder;
        words.push(builder.with_bits(Op::Add, position, step as u64));
        let is_done = builder.with_bits(Op::Equal, words[words.len() - 1], end as u64);
        let goes_on = builder.not(is_done);
        builder.continue_if(goes_on);
        builder.end_loop(&carried, &words);
        counted.into_iter().for_each(|left| builder.store(left, Stored::Whole, self.countdown));
        // The slots hold the last state next, so they are not free.
        for (_, x) in zip(&places, &current).filter(|(place, _)| matches!(place, Place::Slot(_))) {
            x.buffer().into_iter().for_each(|buffer| buffer.keep_home());
        }
        Some(self.settled(&places, types, &words))
    }

    /// The last state of a loop that goes on while `test` of the state gives true.
    pub fn repeat_while(
        &mut self,
        (types, state): (&[Carried], Vec<Held>),
        test: Block,
        body: Block,
    ) -> Option<Vec<Held>> {
        let is_counter = |at: &usize| {
            types[*at].trend.is_some() && types[*at].ty == ArrayType::new(DType::I64, &[])
        };
        let counters = Vec::from_iter(
            (0..types.len()).filter(is_counter).map(|at| (at, self.integers(&state[at..=at])[0])),
        );
        let (places, mut initial) = self.enter(types, state);
        initial.push(self.iterations_left());
        let (carried, number) = (self.unit.builder.begin_loop(&initial), self.loops);
        let current = self.settled(&places, types, &carried);
        let counters = Vec::from_iter(counters.into_iter().map(|(at, first)| {
            let now = self.integers(&current[at..=at])[0];
            let (low, high) =
                if types[at].trend == Some(Trend::Rises) { (first, now) } else { (now, first) };
            self.unit.builder.assume_ordered(low, high);
            (low, high)
        }));
        let answer = test(self, current.clone())?.remove(0);
        let goes_on = self.truth(&answer);
        drop(answer);
        self.unit.builder.continue_if(goes_on);
        let is_brief =
            counters.iter().any(|&(low, high)| self.unit.builder.excess(high, low) <= BRIEF);
        let next = body(self, Self::lend_state(&places, &current))?;
        let (mut words, left) = (self.settle(&places, types, next), carried[carried.len() - 1]);
        let counted = self.poll(number, is_brief, left);
        words.push(counted.unwrap_or(left));
        self.unit.builder.end_loop(&carried, &words);
        if counted.is_some() {
            self.unit.builder.store(left, Stored::Whole, self.countdown);
        }
        Some(current)
    }
}
