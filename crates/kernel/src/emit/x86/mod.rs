//! The emitter for x86-64 with AVX2 or AVX-512: memory, calls and jumps.

mod vectors;
mod words;

// An instruction has this name too.
use std::option::Option::None;

use asmkit::x86::InstId::{self, *};
use asmkit::x86::{Assembler, Mem, gpb, gpd, gpq, gpw, k, ptr, ptr_index, xmm, ymm, zmm};
use asmkit::{CodeBuffer, Label, Operand, OperandCast, imm};

use super::executable::call_host;
use super::{Emitter, FIRST_VECTOR, Place, Placed, Register, Registers, members};
use crate::form::{Access, Condition, Test};
use crate::{Element, Op, Stored, Target, Type};

const RAX: u32 = 0;
const RDX: u32 = 2;
const FRAME: u32 = 3;
const RSP: u32 = 4;
const POOL: u32 = 5;
const RSI: u32 = 6;
const RDI: u32 = 7;
/// What a function must leave as it found it.
const CALLEE_SAVED: [u32; 6] = [FRAME, POOL, 12, 13, 14, 15];
/// The vector register that, like `RAX` and `RDX`, holds nothing between instructions.
const SCRATCH: u32 = 15;

/// Emits an instruction, whose operands may be of any types.
macro_rules! emit {
    ($emitter:expr, $id:expr $(, $operand:expr)*) => {{
        let operands = [$(*$operand.as_operand()),*];
        $emitter.assembler.emit_n($id as u32, &operands.each_ref())
    }};
}
use emit;

pub(super) struct X86<'a> {
    assembler: Assembler<'a>,
    has_avx512: bool,
    /// The subroutine that calls the host, what it must keep, and the size of the largest of those.
    trampoline: Option<(Label, Registers, usize)>,
}

/// The vector register with this number that is large enough for `size` bytes.
fn vector(number: u32, size: usize) -> Operand {
    match size {
        64 => *zmm(number).as_operand(),
        32 => *ymm(number).as_operand(),
        _ => *xmm(number).as_operand(),
    }
}

/// An operand, of which an instruction reads `size` bytes.
fn sized(x: Placed, size: usize) -> Operand {
    match x.place {
        Place::Register(_) if x.ty.is_word() => *gpq(x.register()).as_operand(),
        Place::Register(_) => vector(x.register(), size),
        Place::Frame(offset) => *ptr(gpq(FRAME), offset, size as u32).as_operand(),
        Place::Pool(offset) => *ptr(gpq(POOL), offset, size as u32).as_operand(),
        Place::Immediate(number) => *imm(number).as_operand(),
    }
}

fn operand(x: Placed) -> Operand {
    sized(x, x.ty.size())
}

fn memory(Access { stored, offset }: Access, ty: Type, address: &[Placed]) -> Operand {
    let (base, element) = (gpq(address[0].register()), stored.size(ty));
    let size = element as u32 * u32::from(ty.lanes.max(1));
    let memory = match address.get(1) {
        Some(index) => ptr_index(base, gpq(index.register()), element.ilog2(), offset, size),
        None => ptr(base, offset, size),
    };
    *memory.as_operand()
}

/// The instruction that moves `size` bytes between a vector register and memory.
fn mover(size: usize) -> InstId {
    match size {
        4 => Vmovss,
        8 => Vmovsd,
        _ => Vmovups,
    }
}

impl<'a> X86<'a> {
    pub(super) fn new(buffer: &'a mut CodeBuffer, target: Target) -> Self {
        let mut own = Self {
            assembler: Assembler::new(buffer),
            has_avx512: target.vector_size() == 64,
            trampoline: None,
        };
        // The context stays on top of the stack.
        CALLEE_SAVED.into_iter().chain([RDX]).for_each(|register| emit!(own, Push, gpq(register)));
        emit!(own, Mov, gpq(FRAME), gpq(RDI));
        emit!(own, Mov, gpq(POOL), gpq(RSI));
        own
    }

    fn leave(&mut self) {
        emit!(self, Pop, gpq(RDX));
        CALLEE_SAVED.into_iter().rev().for_each(|register| emit!(self, Pop, gpq(register)));
        self.assembler.emit_n(Vzeroupper as u32, &[]);
        self.assembler.emit_n(Ret as u32, &[]);
    }

    /// Stores `I32` lanes as narrower integers.
    fn store_narrowed(&mut self, to: Operand, value: Placed, size: usize) {
        if self.has_avx512 {
            return emit!(self, if size == 1 { Vpmovdb } else { Vpmovdw }, to, operand(value));
        }
        let (low, scratch) = (xmm(value.register()), xmm(SCRATCH));
        if value.ty.lanes == 8 {
            emit!(self, Vextracti128, scratch, operand(value), imm(1));
        }
        emit!(self, Vpackusdw, scratch, low, if value.ty.lanes == 8 { scratch } else { low });
        if size == 1 {
            emit!(self, Vpackuswb, scratch, scratch, scratch);
        }
        emit!(self, mover(size * usize::from(value.ty.lanes)), to, scratch);
    }
}

impl Emitter for X86<'_> {
    const FRAME: Register = FRAME as Register;

    fn registers(&self) -> Registers {
        let words = 0xffff & !(1 << RAX | 1 << RDX | 1 << FRAME | 1 << RSP | 1 << POOL);
        let vectors: Registers = if self.has_avx512 { 0xffff_ffff } else { 0xffff };
        words | (vectors & !(1 << SCRATCH)) << FIRST_VECTOR
    }

    fn takes(&self, op: Op, position: usize, x: Placed) -> bool {
        use Op::*;
        match (op, x.place) {
            (
                Add | Subtract | Multiply | And | Or | Xor | Equal | Less | Below,
                Place::Immediate(number),
            ) => position == 1 && i32::try_from(number).is_ok(),
            (
                Add | Subtract | Multiply | Divide | Lesser | Greater | And | Or | Xor | Equal
                | LessEqual,
                _,
            ) => position == 1 && !x.ty.is_word(),
            (Less, _) => position == 1 && x.ty.element.is_float(),
            _ => op == MulAdd,
        }
    }

    fn transfer(&mut self, ty: Type, to: Place, from: Place) {
        let [target, source] = [to, from].map(|place| operand(Placed { ty, place }));
        match (to, from) {
            _ if to == from => {}
            (Place::Register(_), _) | (_, Place::Register(_)) if ty.is_word() => {
                emit!(self, Mov, target, source)
            }
            (Place::Register(_), Place::Register(_)) => emit!(self, Vmovaps, target, source),
            (Place::Register(_), _) => emit!(self, mover(ty.size()), target, source),
            // An instruction on bits reads 16 bytes, and would stall after a narrower store.
            (_, Place::Register(_)) => {
                emit!(self, Vmovups, sized(Placed { ty, place: to }, ty.size().max(16)), source)
            }
            _ => {
                let scratch = Place::Register(if ty.is_word() {
                    RAX as Register
                } else {
                    FIRST_VECTOR + SCRATCH as Register
                });
                self.transfer(ty, scratch, from);
                self.transfer(ty, to, scratch);
            }
        }
    }

    fn compute(&mut self, op: Op, result: Placed, operands: &[Placed]) {
        match op {
            Op::Convert | Op::Splat | Op::ToWord => self.retype(op, result, operands[0]),
            _ if result.ty.is_word() => self.of_words(op, result, operands),
            _ => self.of_vectors(op, result, operands),
        }
    }

    fn choose(&mut self, condition: Condition, result: Placed, operands: &[Placed]) {
        let moves = match condition.test {
            Test::Compare(Op::Equal) => [Cmovz, Cmovnz],
            Test::Compare(Op::Less) => [Cmovl, Cmovnl],
            _ => [Cmovb, Cmovnb],
        };
        let keeps_first = result.place == operands[2].place;
        let [kept, other] = if keeps_first { [2, 3] } else { [3, 2] }.map(|at| operands[at]);
        emit!(self, Cmp, operand(operands[0]), operand(operands[1]));
        self.transfer(result.ty, result.place, kept.place);
        emit!(
            self,
            moves[usize::from(condition.is_negated != keeps_first)],
            operand(result),
            operand(other)
        );
    }

    fn load(&mut self, access: Access, result: Placed, address: &[Placed]) {
        let from = memory(access, result.ty, address);
        let id = match (access.stored, result.ty.is_word()) {
            (Stored::I8 | Stored::I16, true) => Movsx,
            (Stored::U8 | Stored::U16, true) => Movzx,
            (Stored::I32, true) => Movsxd,
            (Stored::U32, true) => return emit!(self, Mov, gpd(result.register()), from),
            (Stored::Whole, true) => Mov,
            (Stored::I8, _) => Vpmovsxbd,
            (Stored::U8, _) => Vpmovzxbd,
            (Stored::I16, _) => Vpmovsxwd,
            (Stored::U16, _) => Vpmovzxwd,
            _ => mover(result.ty.size()),
        };
        emit!(self, id, operand(result), from);
    }

    fn store(&mut self, access: Access, value: Placed, address: &[Placed]) {
        let (to, number) = (memory(access, value.ty, address), value.register());
        match (access.stored.size(value.ty), value.ty.is_word()) {
            (1, true) => emit!(self, Mov, to, gpb(number)),
            (2, true) => emit!(self, Mov, to, gpw(number)),
            (4, true) => emit!(self, Mov, to, gpd(number)),
            (_, true) => emit!(self, Mov, to, gpq(number)),
            (size @ (1 | 2), _) => self.store_narrowed(to, value, size),
            _ => emit!(self, mover(value.ty.size()), to, operand(value)),
        }
    }

    fn prefetch(&mut self, access: Access, address: &[Placed]) {
        let mut line = Mem::from_operand(&memory(access, Type::WORD, address));
        line.set_size(0);
        emit!(self, Prefetcht0, line);
    }

    fn call(&mut self, function: usize, live: Registers, widest: usize) {
        let (label, kept, size) =
            self.trampoline.unwrap_or_else(|| (self.assembler.get_label(), 0, 0));
        self.trampoline = Some((label, kept | live, size.max(widest)));
        emit!(self, Mov, gpd(RAX), imm(function as i64));
        emit!(self, Call, label);
    }

    fn label(&mut self) -> Label {
        self.assembler.get_label()
    }

    fn bind(&mut self, label: Label) {
        self.assembler.bind_label(label);
    }

    fn jump(&mut self, to: Label) {
        emit!(self, Jmp, to);
    }

    fn jump_if(
        &mut self,
        Condition { test, is_negated }: Condition,
        operands: &[Placed],
        to: Label,
    ) {
        let first = operand(operands[0]);
        match test {
            Test::Compare(_) => emit!(self, Cmp, first, operand(operands[1])),
            Test::Any if self.has_avx512 => {
                emit!(self, Vptestmd, k(1), first, first);
                emit!(self, Kortestw, k(1), k(1));
            }
            Test::Any => emit!(self, Vtestps, first, first),
        }
        let jumps = match test {
            Test::Compare(Op::Equal) => [Jz, Jnz],
            Test::Compare(Op::Less) => [Jl, Jnl],
            Test::Compare(_) => [Jb, Jnb],
            Test::Any => [Jnz, Jz],
        };
        emit!(self, jumps[usize::from(is_negated)], to);
    }

    fn finish(&mut self, save_area: i32) {
        emit!(self, Mov, gpd(RAX), imm(1));
        self.leave();
        let Some((label, kept, widest)) = self.trampoline else { return };
        let kept = Vec::from_iter(
            members(kept).filter(|&register| !CALLEE_SAVED.contains(&register.into())).map(
                |register| {
                    let lanes = if register < FIRST_VECTOR { 0 } else { widest.max(16) as u8 / 8 };
                    (
                        Type { element: Element::I64, lanes },
                        Place::Register(register),
                        Place::Frame(save_area + 64 * i32::from(register)),
                    )
                },
            ),
        );
        let stopped = self.label();
        self.bind(label);
        kept.iter().for_each(|&(ty, register, home)| self.transfer(ty, home, register));
        emit!(self, Mov, gpq(RDI), ptr(gpq(RSP), 8, 8));
        emit!(self, Mov, gpq(RSI), gpq(RAX));
        emit!(self, Mov, gpq(RAX), imm((call_host as *const ()).addr() as i64));
        self.assembler.emit_n(Vzeroupper as u32, &[]);
        // A call needs the stack aligned to 16.
        emit!(self, Push, gpq(RAX));
        emit!(self, Call, gpq(RAX));
        emit!(self, Pop, gpq(RDX));
        emit!(self, InstId::Test, gpd(RAX), gpd(RAX));
        emit!(self, Jz, stopped);
        kept.iter().for_each(|&(ty, register, home)| self.transfer(ty, register, home));
        self.assembler.emit_n(Ret as u32, &[]);
        self.bind(stopped);
        emit!(self, Pop, gpq(RDX));
        self.leave();
    }
}
