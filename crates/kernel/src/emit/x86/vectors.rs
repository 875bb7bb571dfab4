//! Instructions on vector registers.
//!
//! Masks are vectors on AVX-512 too, so that they need no registers of their own.

use asmkit::x86::InstId::{self, *};
use asmkit::x86::{gpd, gpq, k, xmm};
use asmkit::{OperandCast, imm};

use super::{RAX, SCRATCH, X86, emit, operand, sized};
use crate::Element::{F32, F64, I32, I64};
use crate::emit::{Emitter, Place, Placed};
use crate::{Op, Type};

/// The form for a type, of those for several `F32`s, several `F64`s, one `F32` and one `F64`. The other
/// lanes of a single float are arbitrary, and could make a packed instruction slow.
fn of_floats(ty: Type, forms: [InstId; 4]) -> InstId {
    forms[usize::from(ty.element == F64) + 2 * usize::from(ty.lanes == 1)]
}

fn by_size(ty: Type, [narrow, wide]: [InstId; 2]) -> InstId {
    if ty.element.size() == 4 { narrow } else { wide }
}

impl X86<'_> {
    pub(super) fn of_vectors(&mut self, op: Op, result: Placed, operands: &[Placed]) {
        let (ty, out, a) = (result.ty, operand(result), operand(operands[0]));
        let is_float = ty.element.is_float();
        let id = match op {
            Op::Add if is_float => of_floats(ty, [Vaddps, Vaddpd, Vaddss, Vaddsd]),
            Op::Subtract if is_float => of_floats(ty, [Vsubps, Vsubpd, Vsubss, Vsubsd]),
            Op::Multiply if is_float => of_floats(ty, [Vmulps, Vmulpd, Vmulss, Vmulsd]),
            Op::Divide => of_floats(ty, [Vdivps, Vdivpd, Vdivss, Vdivsd]),
            Op::Lesser => of_floats(ty, [Vminps, Vminpd, Vminss, Vminsd]),
            Op::Greater => of_floats(ty, [Vmaxps, Vmaxpd, Vmaxss, Vmaxsd]),
            Op::Add => by_size(ty, [Vpaddd, Vpaddq]),
            Op::Subtract => by_size(ty, [Vpsubd, Vpsubq]),
            Op::Multiply => by_size(ty, [Vpmulld, Vpmullq]),
            Op::And => Vandps,
            Op::Or => Vorps,
            Op::Xor => Vxorps,
            Op::ShiftLeft => by_size(ty, [Vpslld, Vpsllq]),
            Op::ShiftRight => by_size(ty, [Vpsrld, Vpsrlq]),
            Op::ShiftRightSigned => Vpsrad,
            Op::Sqrt if ty.lanes == 1 => {
                return emit!(self, by_size(ty, [Vsqrtss, Vsqrtsd]), out, a, a);
            }
            Op::Sqrt => return emit!(self, by_size(ty, [Vsqrtps, Vsqrtpd]), out, a),
            Op::Round | Op::Floor | Op::Ceil | Op::Trunc => {
                return self.round(op, result, operands[0]);
            }
            Op::Equal | Op::Less | Op::LessEqual => return self.compare(op, result, operands),
            Op::MulAdd => return self.mul_add(result, operands),
            Op::Select => return self.select(result, operands),
            Op::Swap(bit) => {
                return self.swap(result, operands[0], usize::from(bit) * ty.element.size());
            }
            _ => unreachable!("{op:?} is not defined for vectors"),
        };
        let is_packed = !is_float || matches!(op, Op::And | Op::Or | Op::Xor);
        emit!(
            self,
            id,
            out,
            a,
            sized(operands[1], if is_packed { ty.size().max(16) } else { ty.size() })
        );
    }

    fn round(&mut self, op: Op, result: Placed, x: Placed) {
        const QUIETLY: usize = 8;
        let mode = [Op::Round, Op::Floor, Op::Ceil, Op::Trunc].iter().position(|&own| own == op);
        let mode = imm((QUIETLY | mode.expect("it rounds")) as i64);
        let id = match self.has_avx512 {
            true => of_floats(x.ty, [Vrndscaleps, Vrndscalepd, Vrndscaless, Vrndscalesd]),
            false => of_floats(x.ty, [Vroundps, Vroundpd, Vroundss, Vroundsd]),
        };
        match x.ty.lanes {
            1 => emit!(self, id, operand(result), operand(x), operand(x), mode),
            _ => emit!(self, id, operand(result), operand(x), mode),
        }
    }

    fn compare(&mut self, op: Op, result: Placed, operands: &[Placed]) {
        let (ty, a, b) = (result.ty, operand(operands[0]), operands[1]);
        let out = if self.has_avx512 { *k(1).as_operand() } else { operand(result) };
        match op {
            _ if ty.element.is_float() => {
                let predicate = if op == Op::Equal {
                    0
                } else if op == Op::Less {
                    0x11
                } else {
                    0x12
                };
                emit!(
                    self,
                    of_floats(ty, [Vcmpps, Vcmppd, Vcmpss, Vcmpsd]),
                    out,
                    a,
                    operand(b),
                    imm(predicate)
                );
            }
            Op::Equal => {
                emit!(self, by_size(ty, [Vpcmpeqd, Vpcmpeqq]), out, a, sized(b, ty.size().max(16)))
            }
            _ => emit!(self, by_size(ty, [Vpcmpgtd, Vpcmpgtq]), out, operand(b), a),
        }
        if self.has_avx512 {
            emit!(self, by_size(ty, [Vpmovm2d, Vpmovm2q]), operand(result), out);
        }
    }

    /// The instruction overwrites one operand, and takes memory only as its last.
    fn mul_add(&mut self, result: Placed, operands: &[Placed]) {
        let (ty, out) = (result.ty, operand(result));
        let is_in_memory = |at: usize| !matches!(operands[at].place, Place::Register(_));
        let own = operands.iter().rposition(|x| x.place == result.place).unwrap_or_else(|| {
            let copied = (0..3).find(|&at| is_in_memory(at)).unwrap_or(2);
            self.transfer(ty, result.place, operands[copied].place);
            copied
        });
        let (forms, second, third) = match own {
            2 if is_in_memory(0) => ([Vfmadd231ps, Vfmadd231pd, Vfmadd231ss, Vfmadd231sd], 1, 0),
            2 => ([Vfmadd231ps, Vfmadd231pd, Vfmadd231ss, Vfmadd231sd], 0, 1),
            _ if is_in_memory(1 - own) => {
                ([Vfmadd132ps, Vfmadd132pd, Vfmadd132ss, Vfmadd132sd], 2, 1 - own)
            }
            _ => ([Vfmadd213ps, Vfmadd213pd, Vfmadd213ss, Vfmadd213sd], 1 - own, 2),
        };
        emit!(self, of_floats(ty, forms), out, operand(operands[second]), operand(operands[third]));
    }

    fn select(&mut self, result: Placed, operands: &[Placed]) {
        let (out, [mask, yes, no]) = (operand(result), [0, 1, 2].map(|at| operand(operands[at])));
        // Each constant is the truth table of the choice, for that order of the operands.
        match operands.iter().position(|x| x.place == result.place) {
            _ if !self.has_avx512 => emit!(self, Vblendvps, out, no, yes, mask),
            Some(1) => emit!(self, Vpternlogd, out, mask, no, imm(0xe2)),
            Some(2) => emit!(self, Vpternlogd, out, mask, yes, imm(0xb8)),
            _ => {
                self.transfer(result.ty, result.place, operands[0].place);
                emit!(self, Vpternlogd, out, yes, no, imm(0xca));
            }
        }
    }

    /// Exchanges neighbouring groups of so many `bytes`.
    fn swap(&mut self, result: Placed, x: Placed, bytes: usize) {
        let (out, a) = (operand(result), operand(x));
        match (bytes, x.ty.size()) {
            (4, _) => emit!(self, Vpshufd, out, a, imm(0xb1)),
            (8, _) => emit!(self, Vpshufd, out, a, imm(0x4e)),
            (_, 32) => emit!(
                self,
                if self.has_avx512 { Vshuff32x4 } else { Vperm2f128 },
                out,
                a,
                a,
                imm(1)
            ),
            _ => emit!(self, Vshuff32x4, out, a, a, imm(if bytes == 16 { 0xb1 } else { 0x4e })),
        }
    }

    pub(super) fn retype(&mut self, op: Op, result: Placed, x: Placed) {
        let (out, a, low) = (operand(result), operand(x), xmm(result.register()));
        match op {
            Op::ToWord if x.ty.element.size() == 8 => emit!(self, Vmovq, out, xmm(x.register())),
            Op::ToWord => {
                emit!(self, Vmovd, gpd(RAX), xmm(x.register()));
                emit!(self, Movsxd, out, gpd(RAX));
            }
            Op::Splat => {
                let broadcast = by_size(result.ty, [Vpbroadcastd, Vpbroadcastq]);
                if x.ty.is_word() {
                    emit!(self, Vmovq, low, gpq(x.register()));
                }
                match (x.ty.is_word(), result.ty.lanes) {
                    (true, 1) => {}
                    (true, _) => emit!(self, broadcast, out, low),
                    (false, 1) => emit!(self, Vmovaps, out, xmm(x.register())),
                    (false, _) => emit!(self, broadcast, out, xmm(x.register())),
                }
            }
            _ if result.ty.is_word() => {
                emit!(self, by_size(x.ty, [Vcvttss2si, Vcvttsd2si]), out, a)
            }
            _ if x.ty.is_word() => {
                // The result's other lanes come from a register, which must not keep it waiting.
                emit!(self, Vxorps, xmm(SCRATCH), xmm(SCRATCH), xmm(SCRATCH));
                emit!(self, by_size(result.ty, [Vcvtsi2ss, Vcvtsi2sd]), out, xmm(SCRATCH), a);
            }
            _ => self.convert(result, x),
        }
    }

    fn convert(&mut self, result: Placed, x: Placed) {
        let (out, a, is_single) = (operand(result), operand(x), x.ty.lanes == 1);
        let id = match (x.ty.element, result.ty.element) {
            (F32, F64) if is_single => return emit!(self, Vcvtss2sd, out, a, a),
            (F64, F32) if is_single => return emit!(self, Vcvtsd2ss, out, a, a),
            (F32, F64) => Vcvtps2pd,
            (F64, F32) => Vcvtpd2ps,
            (I32, F32) => Vcvtdq2ps,
            (I32, F64) => Vcvtdq2pd,
            (F32, I32) => Vcvttps2dq,
            (F64, I32) => Vcvttpd2dq,
            (I64, F64) => Vcvtqq2pd,
            (F64, I64) => Vcvttpd2qq,
            (I32, I64) => Vpmovsxdq,
            (I64, I32) if is_single => Vmovaps,
            (I64, I32) if self.has_avx512 => Vpmovqd,
            (I64, I32) => {
                emit!(self, Vextractf128, xmm(SCRATCH), a, imm(1));
                return emit!(self, Vshufps, out, xmm(x.register()), xmm(SCRATCH), imm(0x88));
            }
            (from, to) => unreachable!("{from:?} does not convert to {to:?}"),
        };
        emit!(self, id, out, a);
    }
}
