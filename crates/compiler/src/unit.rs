//! A kernel together with the functions that it calls.

use std::ptr::with_exposed_provenance_mut;

use polyad_core::{Error, Result, Site};
use polyad_kernel::{Address, Builder, Code, Op, Stored, Target, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// How kernels are made.
#[derive(Clone, Copy, PartialEq)]
pub struct Mode {
    pub(crate) target: Target,
    pub(crate) keeps_text: bool,
}

impl Mode {
    /// To run, as the CPU and the settings now allow.
    #[inline]
    pub fn running() -> Self {
        Self { target: Target::current(), keeps_text: false }
    }

    /// As [`running`](Self::running), and to be shown.
    pub fn showing() -> Self {
        Self { keeps_text: true, ..Self::running() }
    }

    /// Whether kernels become machine code.
    pub fn is_machine_code(self) -> bool {
        self.target.is_emitted()
    }

    pub(crate) fn interpreted(self) -> Self {
        Self { target: self.target.interpreted(), ..self }
    }
}

/// Takes words, which are mostly addresses.
type Body = Box<dyn Fn(&[*mut u8]) -> Result<()> + Send + Sync>;

struct Function {
    /// Where its arguments are in the frame, and their number.
    arguments: (isize, usize),
    body: Body,
    site: Option<Site>,
}

/// One that is being built.
pub(crate) struct Unit {
    pub builder: Builder,
    pub mode: Mode,
    functions: Vec<Function>,
    /// Where single items pass to and from eager kernels, once any has.
    pub exchange: Option<Address>,
    /// Where the operation that is being added stands in the user's source.
    pub site: Option<Site>,
    /// The least and the greatest value of some vectors of narrow integers.
    pub bounds: FxHashMap<Value, [i128; 2]>,
}

/// One that is ready to run.
pub(crate) struct Compiled {
    code: Code,
    functions: Vec<Function>,
    /// Empty unless it was made to be shown.
    pub text: String,
}

impl Unit {
    pub(crate) fn new(mode: Mode) -> Self {
        Self {
            builder: Builder::default(),
            mode,
            functions: Vec::new(),
            exchange: None,
            site: None,
            bounds: FxHashMap::default(),
        }
    }

    /// Calls `body` with the addresses or other words in `arguments`.
    pub(crate) fn call(
        &mut self,
        name: &'static str,
        arguments: &[Address],
        body: impl Fn(&[*mut u8]) -> Result<()> + Send + Sync + 'static,
    ) {
        let room = self.builder.reserve(8 * arguments.len());
        for (at, &argument) in (0..).zip(arguments) {
            let word = self.builder.pointer(argument);
            self.builder.store(word, Stored::Whole, room.plus(8 * at));
        }
        self.builder.call(name);
        self.functions.push(Function {
            arguments: (room.offset, arguments.len()),
            body: Box::new(body),
            site: self.site.clone(),
        });
    }

    /// Does what `rare` adds only if some lane of `mask` is set.
    pub(crate) fn rarely(&mut self, mask: Value, rare: impl FnOnce(&mut Self)) {
        if self.builder.bits_of(mask) != Some(0) {
            self.builder.begin_unless(mask);
            self.builder.begin_else(&[]);
            rare(self);
            self.builder.end_if(&[]);
        }
    }

    /// Adds code that leaves every array as it is, or else ends the kernel.
    pub(crate) fn without_writing<T>(&mut self, add: impl FnOnce(&mut Self) -> T) -> T {
        let (memory, result) = (self.builder.memory(), add(self));
        self.builder.assume_memory(memory);
        result
    }

    /// Makes the kernel fail, with the error for these `words`, unless the mask `holds`.
    pub(crate) fn check(
        &mut self,
        holds: Value,
        words: &[Value],
        error: impl Fn(&[isize]) -> Error + Send + Sync + 'static,
    ) {
        let (fails, words) =
            (self.builder.not(holds), Vec::from_iter(words.iter().copied().map(Address::at)));
        let refuse = move |words: &[*mut u8]| {
            Err(error(&Vec::from_iter(words.iter().map(|word| word.addr() as isize))))
        };
        self.rarely(fails, |unit| unit.without_writing(|unit| unit.call("refuse", &words, refuse)));
        self.builder.assume(holds);
    }

    /// The product of two words.
    pub(crate) fn times(&mut self, a: Value, b: Value) -> Value {
        match (self.builder.bits_of(a), self.builder.bits_of(b)) {
            (_, Some(factor)) => self.scaled(a, factor as isize),
            (Some(factor), _) => self.scaled(b, factor as isize),
            _ => self.builder.binary(Op::Multiply, a, b),
        }
    }

    /// The value of a word, if it is a constant.
    pub(crate) fn known(&self, word: Value) -> Option<isize> {
        self.builder.bits_of(word).map(|bits| bits as isize)
    }

    /// `address`, moved on by `count` times `stride` elements of `itemsize` bytes. As much as possible is
    /// left to the instruction that uses it.
    pub(crate) fn moved(
        &mut self,
        address: Address,
        count: Value,
        stride: Value,
        itemsize: usize,
    ) -> Address {
        let Some(stride) = self.known(stride) else {
            let bytes = self.scaled(stride, itemsize as isize);
            let bytes = self.times(count, bytes);
            return Address { base: self.builder.binary(Op::Add, address.base, bytes), ..address };
        };
        let (step, (count, extra)) =
            (stride.wrapping_mul(itemsize as isize), self.builder.split(count));
        let address = address.plus(step.wrapping_mul(extra as isize));
        match self.known(count) {
            Some(count) => address.plus(step.wrapping_mul(count)),
            None if stride == 1 && itemsize <= 8 && address.index.is_none() => {
                Address { index: Some(count), ..address }
            }
            None => {
                let bytes = self.scaled(count, step);
                Address { base: self.builder.binary(Op::Add, address.base, bytes), ..address }
            }
        }
    }

    /// The same address without an index, which counts elements of `itemsize` bytes.
    pub(crate) fn unindexed(&mut self, address: Address, itemsize: usize) -> Address {
        let Some(index) = address.index else { return address };
        let bytes = self.scaled(index, itemsize as isize);
        Address { base: self.builder.binary(Op::Add, address.base, bytes), index: None, ..address }
    }

    /// `word` times a constant.
    pub(crate) fn scaled(&mut self, word: Value, factor: isize) -> Value {
        match factor {
            1.. if factor.count_ones() == 1 => {
                self.builder.with_bits(Op::ShiftLeft, word, factor.ilog2().into())
            }
            _ => self.builder.with_bits(Op::Multiply, word, factor as u64),
        }
    }

    /// The address of memory that outlives the kernel.
    pub(crate) fn address_of<T>(&mut self, data: *const T) -> Address {
        Address::at(self.builder.word(data.expose_provenance() as i64))
    }

    pub(crate) fn finish(self) -> Compiled {
        let kernel = self.builder.finish();
        let text = if self.mode.keeps_text { kernel.to_string() } else { String::new() };
        Compiled { code: Code::new(kernel, self.mode.target), functions: self.functions, text }
    }
}

/// Puts an address in the frame, as the word with this number.
///
/// # Safety
/// The frame has that word.
#[inline]
pub(crate) unsafe fn set_word(frame: *mut u8, number: usize, word: *const u8) {
    // SAFETY: the caller's promise.
    unsafe { frame.cast::<u64>().add(number).write(word.expose_provenance() as u64) }
}

impl Compiled {
    pub(crate) fn frame_size(&self) -> usize {
        self.code.frame_size()
    }

    /// Runs the kernel, and `poll` before each function. Either may stop it with an error.
    ///
    /// # Safety
    /// As for [`Code::run`]; and the frame holds what the kernel was built to find there.
    #[inline]
    pub(crate) unsafe fn run(
        &self,
        frame: *mut u8,
        mut poll: impl FnMut() -> Result<()>,
    ) -> Result<()> {
        let mut outcome = Ok(());
        let mut host = |number: usize| {
            let Function { arguments: (offset, count), body, site } = &self.functions[number];
            // SAFETY: the kernel has just stored these words.
            let words =
                unsafe { std::slice::from_raw_parts(frame.offset(*offset).cast::<u64>(), *count) };
            let arguments = SmallVec::<[_; 8]>::from_iter(
                words.iter().map(|&word| with_exposed_provenance_mut(word as usize)),
            );
            outcome = poll().and_then(|()| body(&arguments)).map_err(|error| error.at(site));
            outcome.is_ok()
        };
        // SAFETY: the caller's promise.
        unsafe { self.code.run(frame, &mut host) };
        outcome
    }
}
