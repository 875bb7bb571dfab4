//! The instructions that compute.

use asmkit::aarch64::InstId::*;
use asmkit::aarch64::{d, s, v, w, x};
use asmkit::{Operand, OperandCast, imm};

use super::{AArch64, VECTOR_SCRATCH, condition_code, emit, low, word};
use crate::Element::{F32, F64, I32, I64};
use crate::Op;
use crate::emit::{Emitter, FIRST_VECTOR, Place, Placed, Register};

/// All the lanes of a register, in the size of the operand's elements.
fn lanes(own: Placed) -> Operand {
    *if own.ty.element.size() == 4 { v(own.register()).s4() } else { v(own.register()).d2() }
        .as_operand()
}

/// As [`lanes`], but without those that hold nothing, which could make arithmetic on floats slow.
fn floats(own: Placed) -> Operand {
    match (own.ty.lanes, own.ty.element.size()) {
        (1, size) => low(own.register(), size),
        (2, 4) => *v(own.register()).s2().as_operand(),
        _ => lanes(own),
    }
}

fn bytes(own: Placed) -> Operand {
    *v(own.register()).b16().as_operand()
}

fn scratch(like: Placed) -> Placed {
    Placed { place: Place::Register(FIRST_VECTOR + VECTOR_SCRATCH as Register), ..like }
}

/// The encoding of a root or a rounding of two `f64`, which asmkit writes as one of four `f32`.
fn of_two_doubles(op: Op) -> Option<u32> {
    match op {
        Op::Sqrt => Some(0x6ee1_f800),
        Op::Floor => Some(0x4e61_9800),
        Op::Ceil => Some(0x4ee1_8800),
        Op::Trunc => Some(0x4ee1_9800),
        Op::Round => Some(0x4e61_8800),
        _ => Option::None,
    }
}

impl AArch64<'_> {
    pub(super) fn of_words(&mut self, op: Op, result: Placed, operands: &[Placed]) {
        let (out, a, b) = (word(result), word(operands[0]), word(operands[1]));
        let id = match op {
            Op::Add => Add,
            Op::Subtract => Sub,
            Op::Multiply => Mul,
            Op::Divide => Sdiv,
            Op::And => And,
            Op::Or => Orr,
            Op::Xor => Eor,
            Op::ShiftLeft => Lsl,
            Op::ShiftRight => Lsr,
            Op::ShiftRightSigned => Asr,
            Op::Equal | Op::Less | Op::Below => {
                emit!(self, Cmp, a, b);
                return emit!(self, Csetm, out, imm(condition_code(op)[0] as i64));
            }
            _ => unreachable!("{op:?} is not defined for words"),
        };
        emit!(self, id, out, a, b);
    }

    pub(super) fn of_vectors(&mut self, op: Op, result: Placed, operands: &[Placed]) {
        let (a, b, is_float) =
            (operands[0], operands[1.min(operands.len() - 1)], result.ty.element.is_float());
        if let (F64, 2, Some(bits)) = (result.ty.element, result.ty.lanes, of_two_doubles(op)) {
            return self.encoded(bits | a.register() << 5 | result.register());
        }
        let (id, form): (_, fn(Placed) -> Operand) = match op {
            Op::Add if is_float => (Fadd_v, floats),
            Op::Subtract if is_float => (Fsub_v, floats),
            Op::Multiply if is_float => (Fmul_v, floats),
            Op::Equal if is_float => (Fcmeq_v, floats),
            Op::Divide => (Fdiv_v, floats),
            Op::Sqrt => (Fsqrt_v, floats),
            Op::Floor => (Frintm_v, floats),
            Op::Ceil => (Frintp_v, floats),
            Op::Trunc => (Frintz_v, floats),
            Op::Round => (Frintn_v, floats),
            Op::Add => (Add_v, lanes),
            Op::Subtract => (Sub_v, lanes),
            Op::Multiply => (Mul_v, lanes),
            Op::Equal => (Cmeq_v, lanes),
            Op::And => (And_v, bytes),
            Op::Or => (Orr_v, bytes),
            Op::Xor => (Eor_v, bytes),
            Op::Less if is_float => {
                return emit!(self, Fcmgt_v, floats(result), floats(b), floats(a));
            }
            Op::LessEqual => return emit!(self, Fcmge_v, floats(result), floats(b), floats(a)),
            Op::Less => return emit!(self, Cmgt_v, lanes(result), lanes(b), lanes(a)),
            Op::ShiftLeft => return emit!(self, Shl_v, lanes(result), lanes(a), word(b)),
            Op::ShiftRight => return emit!(self, Ushr_v, lanes(result), lanes(a), word(b)),
            Op::ShiftRightSigned => return emit!(self, Sshr_v, lanes(result), lanes(a), word(b)),
            // NEON's own minimum and maximum treat NaN and zeros in other ways.
            Op::Lesser | Op::Greater => {
                self.of_vectors(
                    Op::Less,
                    scratch(a),
                    &if op == Op::Lesser { [a, b] } else { [b, a] },
                );
                return self.select(result, [scratch(a), a, b]);
            }
            Op::Select => return self.select(result, [a, b, operands[2]]),
            Op::MulAdd => return self.mul_add(result, [a, b, operands[2]]),
            Op::Swap(1) if a.ty.element.size() == 4 => {
                return emit!(self, Rev64_v, lanes(result), lanes(a));
            }
            Op::Swap(_) => return emit!(self, Ext_v, bytes(result), bytes(a), bytes(a), imm(8)),
            _ => unreachable!("{op:?} is not defined for vectors"),
        };
        match operands.len() {
            1 => emit!(self, id, form(result), form(a)),
            _ => emit!(self, id, form(result), form(a), form(b)),
        }
    }

    fn select(&mut self, result: Placed, [mask, yes, no]: [Placed; 3]) {
        if result.place == yes.place {
            emit!(self, Bif_v, bytes(result), bytes(no), bytes(mask));
        } else if result.place == no.place {
            emit!(self, Bit_v, bytes(result), bytes(yes), bytes(mask));
        } else {
            self.transfer(result.ty, result.place, mask.place);
            emit!(self, Bsl_v, bytes(result), bytes(yes), bytes(no));
        }
    }

    fn mul_add(&mut self, result: Placed, [a, b, c]: [Placed; 3]) {
        if result.ty.lanes == 1 {
            return emit!(self, Fmadd_v, floats(result), floats(a), floats(b), floats(c));
        }
        let is_factor = result.place != c.place && [a.place, b.place].contains(&result.place);
        let sum = if is_factor { scratch(result) } else { result };
        self.transfer(sum.ty, sum.place, c.place);
        emit!(self, Fmla_v, floats(sum), floats(a), floats(b));
        self.transfer(sum.ty, result.place, sum.place);
    }

    pub(super) fn retype(&mut self, op: Op, result: Placed, a: Placed) {
        let (out, from, is_wide) = (result.register(), a.register(), result.ty.element.size() == 8);
        match op {
            Op::ToWord if a.ty.element.size() == 8 => emit!(self, Fmov_v, x(out), d(from)),
            Op::ToWord => emit!(self, Smov_v, x(out), v(from).s_at(0)),
            Op::Splat if a.ty.is_word() => {
                emit!(self, Dup_v, lanes(result), if is_wide { x(from) } else { w(from) })
            }
            Op::Splat => emit!(
                self,
                Dup_v,
                lanes(result),
                if is_wide { v(from).d_at(0) } else { v(from).s_at(0) }
            ),
            _ if result.ty.is_word() => emit!(self, Fcvtzs_v, x(out), floats(a)),
            _ if a.ty.is_word() => emit!(self, Scvtf_v, floats(result), x(from)),
            _ => self.convert(result, a),
        }
    }

    fn convert(&mut self, result: Placed, a: Placed) {
        let (out, from) = (v(result.register()), v(a.register()));
        match (a.ty.element, result.ty.element) {
            (F32, F64) if a.ty.lanes == 1 => {
                emit!(self, Fcvt_v, d(result.register()), s(a.register()))
            }
            (F64, F32) if a.ty.lanes == 1 => {
                emit!(self, Fcvt_v, s(result.register()), d(a.register()))
            }
            (F32, F64) => emit!(self, Fcvtl_v, out.d2(), from.s2()),
            (F64, F32) => emit!(self, Fcvtn_v, out.s2(), from.d2()),
            (I32, F32) => emit!(self, Scvtf_v, out.s4(), from.s4()),
            (F32, I32) => emit!(self, Fcvtzs_v, out.s4(), from.s4()),
            (I32, I64) => emit!(self, Sxtl_v, out.d2(), from.s2()),
            (I64, I32) => emit!(self, Xtn_v, out.s2(), from.d2()),
            (I32, F64) => {
                emit!(self, Sxtl_v, out.d2(), from.s2());
                emit!(self, Scvtf_v, out.d2(), out.d2());
            }
            (F64, I32) => {
                emit!(self, Fcvtzs_v, out.d2(), from.d2());
                emit!(self, Xtn_v, out.s2(), out.d2());
            }
            (from, to) => unreachable!("{from:?} does not convert to {to:?}"),
        }
    }
}
