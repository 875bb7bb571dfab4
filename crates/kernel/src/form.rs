//! What a kernel consists of.

use smallvec::SmallVec;

/// What one lane holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is named after its type")]
pub enum Element {
    I32,
    I64,
    F32,
    F64,
}

impl Element {
    /// Its size in bytes.
    pub fn size(self) -> usize {
        if matches!(self, Self::I32 | Self::F32) { 4 } else { 8 }
    }

    /// Whether it is `F32` or `F64`.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The integer of the same size.
    pub fn integer(self) -> Self {
        if self.size() == 4 { Self::I32 } else { Self::I64 }
    }

    /// A value with all its bits set.
    pub fn ones(self) -> u64 {
        u64::MAX >> (64 - 8 * self.size())
    }
}

/// A *word*, which is an `I64` in a general register, or else some lanes in a vector register. A single
/// float is a vector of one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    /// What each lane holds.
    pub element: Element,
    /// A power of two, or zero for a word.
    pub lanes: u8,
}

impl Type {
    /// The type of addresses, counters and single integers.
    pub const WORD: Self = Self { element: Element::I64, lanes: 0 };

    /// Whether it is [`WORD`](Self::WORD).
    pub fn is_word(self) -> bool {
        self.lanes == 0
    }

    /// Its size in bytes.
    pub fn size(self) -> usize {
        self.element.size() * usize::from(self.lanes.max(1))
    }

    /// As many lanes of another element.
    pub fn of(self, element: Element) -> Self {
        Self { element, ..self }
    }

    /// Whether the two differ only in how their bits are read.
    pub fn has_shape_of(self, other: Self) -> bool {
        (self.element.size(), self.lanes) == (other.element.size(), other.lanes)
    }
}

/// A value, and the type that its bits are read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub(crate) number: u32,
    /// Its type.
    pub ty: Type,
}

impl Value {
    /// The address of the *frame*: the memory through which a kernel and its host exchange values.
    pub const FRAME: Self = Self { number: 0, ty: Type::WORD };

    /// The same bits as another element of the same size. This takes no instruction.
    pub fn read_as(self, element: Element) -> Self {
        assert_eq!(element.size(), self.ty.element.size());
        Self { ty: self.ty.of(element), ..self }
    }

    pub(crate) fn index(self) -> usize {
        self.number as usize
    }
}

/// How an element lies in memory. A load widens an integer, and a store keeps its low bits.
///
/// A vector of several lanes has a narrower form only if it is of `I32`. To be stored so, its lanes must
/// have no higher bits set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is named after its type")]
pub enum Stored {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    /// As it is in a register.
    Whole,
}

impl Stored {
    /// The bytes of one such element of a value of type `ty`.
    pub fn size(self, ty: Type) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 => 4,
            Self::Whole => ty.element.size(),
        }
    }
}

/// `base + offset`, plus the `index` times the size of a stored element. Both values are words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the sum above names them")]
pub struct Address {
    pub base: Value,
    pub index: Option<Value>,
    pub offset: isize,
}

impl Address {
    /// The address that a word holds.
    pub fn at(base: Value) -> Self {
        Self { base, index: None, offset: 0 }
    }

    /// So many bytes further on.
    #[must_use]
    pub fn plus(self, bytes: isize) -> Self {
        Self { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

/// What computes a value, lane by lane. Integers wrap.
///
/// A comparison gives a *mask* of its operands' type: all bits set where it holds, and none elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the rest have their usual names")]
pub enum Op {
    Add,
    Subtract,
    /// Of `I64` lanes only if the target [has long integers](crate::Target::has_long_integers).
    Multiply,
    /// Of floats; or of words, rounding towards zero, where the divisor is neither 0 nor -1.
    Divide,
    /// `a * b + c` of floats, rounded once.
    MulAdd,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// To the nearest whole number, and halves to even.
    Round,
    /// `if a < b { a } else { b }` of floats.
    Lesser,
    /// `if a > b { a } else { b }` of floats.
    Greater,

    And,
    Or,
    Xor,
    /// The count is a word that is below the element's number of bits. For a vector it is a constant.
    ShiftLeft,
    ShiftRight,
    /// Not of `I64` lanes.
    ShiftRightSigned,

    Equal,
    /// Integers are signed.
    Less,
    /// Of floats.
    LessEqual,
    /// `Less` of words that have no sign.
    Below,
    /// The second operand where the first, a mask of the same shape, is set, and else the third.
    Select,

    /// To the result's type, which has as many lanes; or between a word and one float. A float is
    /// truncated, and must fit. `I64` lanes convert only to and from `I32`, and if the target has long
    /// integers, `F64`.
    Convert,
    /// The low bits of a word, or the first lane of a vector, in each lane of the result.
    Splat,
    /// The bits of the first lane, as a signed word.
    ToWord,
    /// Exchanges each lane with the one whose number differs in this one bit.
    Swap(u8),
}

pub(crate) type Operands = SmallVec<[Value; 3]>;

/// The memory that a load or a store uses. Its base and any index are the instruction's last operands.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub stored: Stored,
    pub offset: i32,
}

/// The question that a branch asks of its operands. The answer is reversed if it `is_negated`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Condition {
    pub test: Test,
    pub is_negated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Test {
    /// `Equal`, `Less` or `Below` of two words.
    Compare(Op),
    /// Whether any lane of a mask is set.
    Any,
}

impl Condition {
    pub(crate) fn negated(self) -> Self {
        Self { is_negated: !self.is_negated, ..self }
    }
}

/// A branch is `If`, `Else` and `End`, and a loop is `Loop`, `While` and `Repeat`, with other
/// instructions nested between them.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Action {
    Compute(Op),
    /// [`Op::Select`] of words: the third operand if the first two meet the condition, and else the fourth.
    Choose(Condition),
    Load(Access),
    /// Stores its first operand.
    Store(Access),
    /// Asks for memory to be brought into the cache. Its address need not be valid.
    Prefetch(Access),
    /// Calls the host's function of this number, and ends the kernel if that fails.
    Call(usize),
    If(Condition),
    /// Its operands are what the first arm gives. If the second arm `is_rare`, it is kept out of the way.
    Else {
        is_rare: bool,
    },
    /// Its operands are what the second arm gives, and its results are those of the arm that ran.
    End,
    /// Its results are the carried values, which start as its operands.
    Loop,
    /// Leaves the loop unless the condition holds. All that was computed before it outlives the loop.
    While(Condition),
    /// Its operands are the next carried values.
    Repeat,
}

#[derive(Clone, Debug)]
pub(crate) struct Instruction {
    pub action: Action,
    pub operands: Operands,
    pub results: SmallVec<[Value; 1]>,
}

/// How a value comes to be.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin {
    pub ty: Type,
    /// The bits in each lane, if it is a constant. No instruction sets a constant.
    pub constant: Option<u64>,
}

/// A function that takes the address of a frame.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub(crate) values: Vec<Origin>,
    pub(crate) instructions: Vec<Instruction>,
    /// The names of the host's functions.
    pub(crate) functions: Vec<&'static str>,
    /// The bytes of the frame that the instructions name.
    pub(crate) frame_size: usize,
}

impl Kernel {
    /// For each part of a branch or a loop, the positions of all three parts.
    pub(crate) fn constructs(&self) -> Vec<[u32; 3]> {
        let (mut all, mut open) = (vec![[0; 3]; self.instructions.len()], Vec::new());
        for (at, instruction) in (0..).zip(&self.instructions) {
            match instruction.action {
                Action::If(_) | Action::Else { .. } | Action::Loop | Action::While(_) => {
                    open.push(at)
                }
                Action::End | Action::Repeat => {
                    let parts = [open[open.len() - 2], open[open.len() - 1], at];
                    open.truncate(open.len() - 2);
                    parts.iter().for_each(|&part| all[part as usize] = parts);
                }
                Action::Compute(_)
                | Action::Choose(_)
                | Action::Load(_)
                | Action::Store(_)
                | Action::Prefetch(_)
                | Action::Call(_) => {}
            }
        }
        all
    }
}
