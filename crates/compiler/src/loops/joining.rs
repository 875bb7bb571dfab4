//! Arrays that are made by writing several others into them.

use polyad_core::{DType, PerAxis, Tuple, error};
use polyad_kernel::{Address, Op};

use super::held::Strided;
use super::slots::Home;
use super::{Held, LoopBuilder};

impl LoopBuilder {
    /// Complex numbers from real and imaginary `parts` of one shape and dtype.
    pub fn complex(&mut self, dtype: DType, parts: &[Held]) -> Option<Held> {
        (parts[0].dtype() == dtype.to_real()).then_some(())?;
        let lens = self.lens(&parts[0]);
        let result = self.allocate_strided("complex", dtype, &lens);
        for (number, values) in parts.iter().enumerate() {
            let part = self.strided_part(&result, number);
            self.write_strided("complex", &part, values, false);
        }
        Some(self.narrowed(result))
    }

    /// `arrays` of one dtype and rank, joined along `axis`. If nothing else needs the first, the others
    /// are appended to it, so a loop that does this takes linear time.
    pub fn join(&mut self, operation: &'static str, axis: usize, arrays: &[Held]) -> Held {
        let all = Vec::from_iter(arrays.iter().map(|x| self.lens(x)));
        let (dtype, mut lens) = (arrays[0].dtype(), all[0].clone());
        for (position, own) in all.iter().enumerate().skip(1) {
            for other in (0..lens.len()).filter(|&other| other != axis) {
                let are_equal = self.unit.builder.binary(Op::Equal, own[other], all[0][other]);
                self.unit.check(are_equal, &[&own[..], &all[0]].concat(), move |words| {
                    let (own, first) = words.split_at(words.len() / 2);
                    error!(
                        Shape, operation, "array {position} has shape {} but array 0 has {}", Tuple(own), Tuple(first);
                        "all lengths must agree except on axis {axis}"
                    )
                });
                if self.unit.known(own[other]).is_some() {
                    lens[other] = own[other];
                }
            }
            lens[axis] = self.unit.builder.binary(Op::Add, lens[axis], own[axis]);
        }
        let grown = self.slot_of(&arrays[0]).filter(|_| axis == 0);
        let result = match grown {
            Some(slot) => {
                self.check_lens(operation, &lens);
                let [bytes, kept] = [&lens, &all[0]].map(|lens| {
                    let size = self.size_of(lens);
                    self.unit.scaled(size, dtype.itemsize() as isize)
                });
                self.make_room(slot, bytes, kept);
                let data = self.data_of(slot);
                let buffer = arrays[0]
                    .buffer()
                    .expect("it is in a slot")
                    .succeeded_by(Home::Slot(slot, data));
                self.packed_in(dtype, &lens, (Address::at(data), buffer))
            }
            None => self.allocate_strided(operation, dtype, &lens),
        };
        let mut start = self.unit.builder.word(0);
        for (position, (x, own)) in arrays.iter().zip(&all).enumerate() {
            if position > 0 || grown.is_none() {
                let first =
                    self.unit.moved(result.first, start, result.strides[axis], dtype.itemsize());
                let part = Strided { first, lens: PerAxis::from_slice(own), ..result.clone() };
                self.write_strided(operation, &part, x, false);
            }
            start = self.unit.builder.binary(Op::Add, start, own[axis]);
        }
        self.narrowed(result)
    }
}
