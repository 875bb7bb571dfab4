//! The emitter for AArch64 with NEON: memory, calls and jumps.

mod operations;

// An instruction has this name too.
use std::option::Option::None;

use asmkit::aarch64::InstId::*;
use asmkit::aarch64::{Assembler, b, d, h, ptr, ptr_reg, q, s, sp, v, w, x};
use asmkit::{CodeBuffer, CondCode, Label, Operand, OperandCast, imm};

use super::executable::call_host;
use super::{Emitter, FIRST_VECTOR, Place, Placed, Register, Registers, members};
use crate::form::{Access, Condition, Test};
use crate::{Element, Op, Stored, Target, Type};

/// These hold nothing between instructions.
const SCRATCH: u32 = 16;
const OFFSET: u32 = 17;
const VECTOR_SCRATCH: u32 = 31;
const FRAME: u32 = 27;
const POOL: u32 = 28;
const LINK: u32 = 30;

/// The stack holds `x19` to `x30`, `d8` to `d15`, the context, and the trampoline's return address.
const CONTEXT_AT: i32 = 160;
const RETURN_AT: i32 = 168;
const STACK_SIZE: i32 = 176;

/// Emits an instruction, whose operands may be of any types.
macro_rules! emit {
    ($emitter:expr, $id:expr $(, $operand:expr)*) => {{
        let operands = [$(*$operand.as_operand()),*];
        $emitter.assembler.emit_n($id, &operands.each_ref())
    }};
}
use emit;

pub(super) struct AArch64<'a> {
    assembler: Assembler<'a>,
    /// The subroutine that calls the host, and what it must keep.
    trampoline: Option<(Label, Registers)>,
}

/// The low `size` bytes of a vector register, as one number.
fn low(number: u32, size: usize) -> Operand {
    *[b, h, s, d, q][size.ilog2() as usize](number).as_operand()
}

fn condition_code(op: Op) -> [CondCode; 2] {
    match op {
        Op::Equal => [CondCode::EQ, CondCode::NE],
        Op::Less => [CondCode::LT, CondCode::GE],
        _ => [CondCode::LO, CondCode::CS],
    }
}

fn word(operand: Placed) -> Operand {
    match operand.place {
        Place::Immediate(number) => *imm(number).as_operand(),
        _ => *x(operand.register()).as_operand(),
    }
}

impl<'a> AArch64<'a> {
    pub(super) fn new(buffer: &'a mut CodeBuffer, _: Target) -> Self {
        let mut own = Self { assembler: Assembler::new(buffer), trampoline: None };
        emit!(own, Sub, sp, sp, imm(STACK_SIZE));
        own.move_callee_saved([Stp, Stp_v]);
        emit!(own, Str, x(2), ptr(sp, CONTEXT_AT));
        emit!(own, Mov, x(FRAME), x(0));
        emit!(own, Mov, x(POOL), x(1));
        own
    }

    fn move_callee_saved(&mut self, [words, vectors]: [asmkit::aarch64::InstId; 2]) {
        for pair in 0..6 {
            emit!(self, words, x(19 + 2 * pair), x(20 + 2 * pair), ptr(sp, 16 * pair as i32));
        }
        for pair in 0..4 {
            emit!(self, vectors, d(8 + 2 * pair), d(9 + 2 * pair), ptr(sp, 96 + 16 * pair as i32));
        }
    }

    /// Sets a word's `register` by 16 bits at a time. asmkit's own `mov` emits nothing for -1.
    fn set(&mut self, register: u32, number: i64) {
        const MOVN: u32 = 0x9280_0000;
        const MOVZ: u32 = 0xd280_0000;
        const MOVK: u32 = 0xf280_0000;
        let part = |at: u32| u32::from((number >> (16 * at)) as u16);
        let (first, filler) = if number < 0 { (MOVN, 0xffff) } else { (MOVZ, 0) };
        self.encoded(first | (part(0) ^ filler) << 5 | register);
        for at in (1..4).filter(|&at| part(at) != filler) {
            self.encoded(MOVK | at << 21 | part(at) << 5 | register);
        }
    }

    fn encoded(&mut self, instruction: u32) {
        self.assembler.buffer_mut().put4(instruction);
    }

    /// The `size` bytes at an `offset` from the register `base`.
    fn memory(&mut self, base: u32, offset: i32, size: usize) -> Operand {
        let size = size as i32;
        if offset % size == 0 && (0..4096).contains(&(offset / size)) {
            return *ptr(x(base), offset).as_operand();
        }
        self.set(OFFSET, offset.into());
        *ptr_reg(x(base), x(OFFSET)).as_operand()
    }

    /// The memory of a load or a store, and its size.
    fn accessed(
        &mut self,
        Access { stored, offset }: Access,
        ty: Type,
        address: &[Placed],
    ) -> (Operand, usize) {
        let (mut base, size) =
            (address[0].register(), stored.size(ty) * usize::from(ty.lanes.max(1)));
        if let Some(index) = address.get(1) {
            // The last operand is a shift to the left.
            emit!(
                self,
                Add,
                x(SCRATCH),
                x(base),
                x(index.register()),
                imm(stored.size(ty).ilog2())
            );
            base = SCRATCH;
        }
        (self.memory(base, offset, size), size)
    }

    fn home(&mut self, place: Place, size: usize) -> Operand {
        match place {
            Place::Frame(offset) => self.memory(FRAME, offset, size),
            Place::Pool(offset) => self.memory(POOL, offset, size),
            Place::Register(_) | Place::Immediate(_) => unreachable!("{place:?} is not memory"),
        }
    }
}

impl Emitter for AArch64<'_> {
    const FRAME: Register = FRAME as Register;

    fn registers(&self) -> Registers {
        // Apple and Windows keep `x18` for themselves, and want `x29` to point at a frame record.
        let words = 0xffff | 0xff << 19;
        words | ((1 << VECTOR_SCRATCH) - 1) << FIRST_VECTOR
    }

    fn takes(&self, op: Op, position: usize, operand: Placed) -> bool {
        let is_small = matches!(operand.place, Place::Immediate(0..4096));
        is_small
            && position == 1
            && matches!(op, Op::Add | Op::Subtract | Op::Equal | Op::Less | Op::Below)
    }

    fn transfer(&mut self, ty: Type, to: Place, from: Place) {
        let (target, source, size) =
            (Placed { ty, place: to }, Placed { ty, place: from }, ty.size());
        let whole = |own: Placed| if ty.is_word() { word(own) } else { low(own.register(), size) };
        match (to, from) {
            _ if to == from => {}
            (Place::Register(_), Place::Immediate(number)) => self.set(target.register(), number),
            (Place::Register(_), Place::Register(_)) if ty.is_word() => {
                emit!(self, Mov, word(target), word(source))
            }
            (Place::Register(_), Place::Register(_)) => {
                emit!(self, Mov_v, v(target.register()).b16(), v(source.register()).b16())
            }
            (Place::Register(_), _) => emit!(
                self,
                if ty.is_word() { Ldr } else { Ldr_v },
                whole(target),
                self.home(from, size)
            ),
            (_, Place::Register(_)) => emit!(
                self,
                if ty.is_word() { Str } else { Str_v },
                whole(source),
                self.home(to, size)
            ),
            _ => {
                let scratch = Place::Register(if ty.is_word() {
                    SCRATCH as Register
                } else {
                    FIRST_VECTOR + VECTOR_SCRATCH as Register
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
        let Test::Compare(op) = condition.test else { unreachable!("words are compared") };
        let code = condition_code(op)[usize::from(condition.is_negated)];
        emit!(self, Cmp, word(operands[0]), word(operands[1]));
        emit!(self, Csel, word(result), word(operands[2]), word(operands[3]), imm(code as i64));
    }

    fn load(&mut self, access: Access, result: Placed, address: &[Placed]) {
        let ((from, size), number) = (self.accessed(access, result.ty, address), result.register());
        if result.ty.is_word() {
            let (id, to) = match access.stored {
                Stored::I8 => (Ldrsb, x(number)),
                Stored::U8 => (Ldrb, w(number)),
                Stored::I16 => (Ldrsh, x(number)),
                Stored::U16 => (Ldrh, w(number)),
                Stored::I32 => (Ldrsw, x(number)),
                Stored::U32 => (Ldr, w(number)),
                Stored::Whole => (Ldr, x(number)),
            };
            return emit!(self, id, to, from);
        }
        emit!(self, Ldr_v, low(number, size), from);
        let widen = if matches!(access.stored, Stored::I8 | Stored::I16) { Sxtl_v } else { Uxtl_v };
        if access.stored.size(result.ty) == 1 {
            emit!(self, widen, v(number).h8(), v(number).b8());
        }
        if access.stored.size(result.ty) <= 2 {
            emit!(self, widen, v(number).s4(), v(number).h4());
        }
    }

    fn store(&mut self, access: Access, value: Placed, address: &[Placed]) {
        let ((to, size), mut number) = (self.accessed(access, value.ty, address), value.register());
        if value.ty.is_word() {
            let id = [Strb, Strh, Str, Str][size.ilog2() as usize];
            return emit!(self, id, if size == 8 { x(number) } else { w(number) }, to);
        }
        if access.stored.size(value.ty) <= 2 {
            emit!(self, Xtn_v, v(VECTOR_SCRATCH).h4(), v(number).s4());
            number = VECTOR_SCRATCH;
        }
        if access.stored.size(value.ty) == 1 {
            emit!(self, Xtn_v, v(number).b8(), v(number).h8());
        }
        emit!(self, Str_v, low(number, size), to);
    }

    fn prefetch(&mut self, access: Access, address: &[Placed]) {
        const FOR_LOADING: i64 = 0;
        let (line, _) =
            self.accessed(Access { offset: access.offset & !7, ..access }, Type::WORD, address);
        emit!(self, Prfm, imm(FOR_LOADING), line);
    }

    fn call(&mut self, function: usize, live: Registers, _: usize) {
        let (label, kept) = self.trampoline.unwrap_or_else(|| (self.assembler.get_label(), 0));
        self.trampoline = Some((label, kept | live));
        self.set(SCRATCH, function as i64);
        emit!(self, Bl, label);
    }

    fn label(&mut self) -> Label {
        self.assembler.get_label()
    }

    fn bind(&mut self, label: Label) {
        self.assembler.bind_label(label);
    }

    fn jump(&mut self, to: Label) {
        emit!(self, B, to);
    }

    fn jump_if(
        &mut self,
        Condition { test, is_negated }: Condition,
        operands: &[Placed],
        to: Label,
    ) {
        let first = operands[0];
        if let Test::Compare(op) = test {
            emit!(self, Cmp, word(first), word(operands[1]));
            return emit!(self, B.with_cc(condition_code(op)[usize::from(is_negated)]), to);
        }
        let mut half = first.register();
        if first.ty.size() == 16 {
            emit!(self, Xtn_v, v(VECTOR_SCRATCH).h4(), v(half).s4());
            half = VECTOR_SCRATCH;
        }
        emit!(self, Fmov_v, x(SCRATCH), d(half));
        emit!(self, if is_negated { Cbz } else { Cbnz }, x(SCRATCH), to);
    }

    fn finish(&mut self, save_area: i32) {
        let exit = self.label();
        emit!(self, Mov, x(0), imm(1));
        self.bind(exit);
        self.move_callee_saved([Ldp, Ldp_v]);
        emit!(self, Add, sp, sp, imm(STACK_SIZE));
        emit!(self, Ret, x(LINK));
        let Some((label, kept)) = self.trampoline else { return };
        let kept = Vec::from_iter(
            members(kept).filter(|register| !(19..FIRST_VECTOR).contains(register)).map(
                |register| {
                    let ty = Type {
                        element: Element::I64,
                        lanes: if register < FIRST_VECTOR { 0 } else { 2 },
                    };
                    (
                        ty,
                        Place::Register(register),
                        Place::Frame(save_area + 16 * i32::from(register)),
                    )
                },
            ),
        );
        self.bind(label);
        kept.iter().for_each(|&(ty, register, home)| self.transfer(ty, home, register));
        emit!(self, Str, x(LINK), ptr(sp, RETURN_AT));
        emit!(self, Ldr, x(0), ptr(sp, CONTEXT_AT));
        emit!(self, Mov, x(1), x(SCRATCH));
        self.set(SCRATCH, (call_host as *const ()).addr() as i64);
        emit!(self, Blr, x(SCRATCH));
        emit!(self, Cbz, w(0), exit);
        kept.iter().for_each(|&(ty, register, home)| self.transfer(ty, register, home));
        emit!(self, Ldr, x(LINK), ptr(sp, RETURN_AT));
        emit!(self, Ret, x(LINK));
    }
}
