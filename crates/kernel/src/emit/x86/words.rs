//! Instructions on general registers.

use asmkit::OperandCast;
// An instruction has this name too.
use std::option::Option::None;

use asmkit::x86::InstId::*;
use asmkit::x86::{gpb, gpd, gpq, ptr, ptr_index};

use super::{RAX, RDX, X86, emit, operand};
use crate::Op;
use crate::emit::{Place, Placed};

impl X86<'_> {
    pub(super) fn of_words(&mut self, op: Op, result: Placed, operands: &[Placed]) {
        let (out, a, b, rax) =
            (operand(result), operand(operands[0]), operand(operands[1]), gpq(RAX));
        let (first, constant) = (
            gpq(operands[0].register()),
            if let Place::Immediate(number) = operands[1].place { Some(number) } else { None },
        );
        let in_place = match (op, constant) {
            (Op::Add, Some(number)) => return emit!(self, Lea, out, ptr(first, number as i32, 0)),
            (Op::Add, None) => {
                return emit!(
                    self,
                    Lea,
                    out,
                    ptr_index(first, gpq(operands[1].register()), 0, 0, 0)
                );
            }
            (Op::Multiply, Some(_)) => return emit!(self, Imul, out, a, b),
            (Op::ShiftLeft, None) => return emit!(self, Shlx, out, a, b),
            (Op::ShiftRight, None) => return emit!(self, Shrx, out, a, b),
            (Op::ShiftRightSigned, None) => return emit!(self, Sarx, out, a, b),
            (Op::Divide, _) => {
                emit!(self, Mov, rax, a);
                emit!(self, Cqo, gpq(RDX), rax);
                emit!(self, Idiv, gpq(RDX), rax, b);
                return emit!(self, Mov, out, rax);
            }
            (Op::Equal | Op::Less | Op::Below, _) => {
                emit!(self, Xor, gpd(RAX), gpd(RAX));
                emit!(self, Cmp, a, b);
                emit!(
                    self,
                    if op == Op::Equal {
                        Setz
                    } else if op == Op::Less {
                        Setl
                    } else {
                        Setb
                    },
                    gpb(RAX)
                );
                emit!(self, Neg, rax);
                return emit!(self, Mov, out, rax);
            }
            (Op::Subtract, _) => Sub,
            (Op::Multiply, _) => Imul,
            (Op::And, _) => And,
            (Op::Or, _) => Or,
            (Op::Xor, _) => Xor,
            (Op::ShiftLeft, _) => Shl,
            (Op::ShiftRight, _) => Shr,
            (Op::ShiftRightSigned, _) => Sar,
            _ => unreachable!("{op:?} is not defined for words"),
        };
        if result.place == operands[0].place {
            return emit!(self, in_place, out, b);
        }
        if result.place != operands[1].place {
            emit!(self, Mov, out, a);
            return emit!(self, in_place, out, b);
        }
        emit!(self, Mov, rax, a);
        emit!(self, in_place, rax, b);
        emit!(self, Mov, out, rax);
    }
}
