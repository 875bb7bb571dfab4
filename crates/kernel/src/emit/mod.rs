//! Turning a kernel into machine code.
//!
//! One pass, in [`allocate`], gives each value a register or a place in the frame, and asks an
//! [`Emitter`] for the instructions.

#[cfg(target_arch = "aarch64")]
mod aarch64;
mod allocate;
mod deferring;
mod executable;
mod liveness;
mod moves;
#[cfg(target_arch = "x86_64")]
mod x86;

use asmkit::Label;
pub(crate) use executable::MachineCode;

use crate::form::{Access, Condition};
use crate::{Op, Type};

/// General registers are numbered from 0, and vector registers from `FIRST_VECTOR`.
type Register = u8;
const FIRST_VECTOR: Register = 32;

/// A bit for each register.
type Registers = u64;

fn members(mut registers: Registers) -> impl Iterator<Item = Register> {
    std::iter::from_fn(move || {
        let lowest = (registers != 0).then(|| registers.trailing_zeros() as Register);
        registers &= registers.wrapping_sub(1);
        lowest
    })
}

/// Where a value is. A vector in memory has at least 16 bytes to itself.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    Register(Register),
    /// At this offset in the frame.
    Frame(i32),
    /// At this offset among the constant vectors.
    Pool(i32),
    /// A constant word.
    Immediate(i64),
}

#[derive(Clone, Copy, Debug)]
struct Placed {
    ty: Type,
    place: Place,
}

impl Placed {
    /// Its register's number within its class.
    fn register(self) -> u32 {
        let Place::Register(register) = self.place else { panic!("{self:?} is in no register") };
        u32::from(register % FIRST_VECTOR)
    }
}

/// The instruction selection for one architecture.
///
/// Operands come in registers, except for a shift's constant count, and for at most one that
/// [`takes`](Self::takes) accepts. A result may share its register with any operand.
trait Emitter {
    /// The register that holds the frame's address.
    const FRAME: Register;

    /// The registers that are free for values.
    fn registers(&self) -> Registers;

    /// Whether the operand at `position` can be used from a `place` that is not a register. A
    /// condition asks with the comparison that it makes.
    fn takes(&self, op: Op, position: usize, operand: Placed) -> bool;

    fn transfer(&mut self, ty: Type, to: Place, from: Place);
    fn compute(&mut self, op: Op, result: Placed, operands: &[Placed]);
    fn choose(&mut self, condition: Condition, result: Placed, operands: &[Placed]);
    /// The `address` is a base and perhaps an index.
    fn load(&mut self, access: Access, result: Placed, address: &[Placed]);
    fn store(&mut self, access: Access, value: Placed, address: &[Placed]);
    fn prefetch(&mut self, access: Access, address: &[Placed]);

    /// Calls the host, and keeps the `live` registers, of which none holds more than `widest` bytes.
    fn call(&mut self, function: usize, live: Registers, widest: usize);

    fn label(&mut self) -> Label;
    fn bind(&mut self, label: Label);
    fn jump(&mut self, to: Label);
    fn jump_if(&mut self, condition: Condition, operands: &[Placed], to: Label);

    /// Ends the function. Calls may keep registers in the [`SAVE_AREA`] bytes at this frame offset.
    fn finish(&mut self, save_area: i32);
}

const SAVE_AREA: usize = 64 * Registers::BITS as usize;
