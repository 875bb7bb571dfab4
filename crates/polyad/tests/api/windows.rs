//! Convolution and pooling against their definitions, at every vector level and thread count.

use polyad::nn::{self, Convolution, Margins, Pooling};
use polyad::signal::{self, Filtering, Method, Mode};
use polyad::{ErrorKind, Result, prelude::*};

use crate::inputs::Random;
use crate::machine::at_every_level;

/// Small whole numbers, so that every sum is exact in any order.
fn whole_numbers(shape: &[usize], random: &mut Random) -> Result<Array> {
    let values = (0..shape.iter().product()).map(|_| random.below(9) as f64 - 4.0);
    Array::from_vec(values.collect(), shape)
}

/// The windows over a plane.
#[derive(Clone, Copy, Debug)]
struct Windows {
    kernel_shape: [usize; 2],
    stride: [usize; 2],
    dilation: [usize; 2],
    before: [usize; 2],
    after: [usize; 2],
    output_shape: [usize; 2],
}

impl Windows {
    fn random(random: &mut Random) -> Self {
        let mut pair = |ends: [usize; 2]| ends.map(|end| 1 + random.below(end));
        let (kernel_shape, stride, dilation) = (pair([4; 2]), pair([3; 2]), pair([2; 2]));
        let [before, after] = [(); 2].map(|()| pair(kernel_shape).map(|margin| margin - 1));
        Self {
            kernel_shape,
            stride,
            dilation,
            before,
            after,
            output_shape: pair([9, 40]).map(|len| len + 3),
        }
    }

    fn len(&self, axis: usize) -> usize {
        let reach = (self.kernel_shape[axis] - 1) * self.dilation[axis];
        (self.output_shape[axis] - 1) * self.stride[axis] + reach + 1
            - (self.before[axis] + self.after[axis])
    }

    /// What each window reads, as `(batch, channels, kernel offsets, output positions)`.
    fn unfold(&self, x: &Array, margin: f64) -> Result<Array> {
        let (mut values, [batch, channels]) = (Vec::new(), [x.shape()[0], x.shape()[1]]);
        for plane in x.to_vec::<f64>()?.chunks(self.len(0) * self.len(1)) {
            for offset in pairs(self.kernel_shape) {
                values.extend(pairs(self.output_shape).map(|position| {
                    let index = [0, 1].map(|axis| {
                        let at =
                            position[axis] * self.stride[axis] + offset[axis] * self.dilation[axis];
                        at.checked_sub(self.before[axis]).filter(|&at| at < self.len(axis))
                    });
                    match index {
                        [Some(row), Some(column)] => plane[row * self.len(1) + column],
                        _ => margin,
                    }
                }));
            }
        }
        let [offsets, positions] =
            [self.kernel_shape, self.output_shape].map(|[rows, columns]| rows * columns);
        Array::from_vec(values, &[batch, channels, offsets, positions])
    }
}

fn pairs([rows, columns]: [usize; 2]) -> impl Iterator<Item = [usize; 2]> {
    (0..rows).flat_map(move |row| (0..columns).map(move |column| [row, column]))
}

#[track_caller]
fn check(name: &str, want: &Array, operation: impl Fn() -> Result<Array>) {
    for (context, got) in at_every_level(name, operation) {
        assert!(got.dtype() == want.dtype() && got == *want, "{context}:\n{got}\n{want}");
    }
}

#[test]
fn layers_agree_with_their_windows_written_out() -> Result<()> {
    let random = &mut Random(1);
    for dtype in [DType::F32, DType::F64, DType::I16].repeat(12) {
        let windows @ Windows { kernel_shape, stride, dilation, output_shape, .. } =
            Windows::random(random);
        let [batch, groups, channels, filters] = [3, 3, 4, 16].map(|end| 1 + random.below(end));
        let x = whole_numbers(&[batch, groups * channels, windows.len(0), windows.len(1)], random)?;
        let weights =
            whole_numbers(&[groups * filters, channels, kernel_shape[0], kernel_shape[1]], random)?;
        let padding = Margins::uneven(windows.before, windows.after);
        let shaped = |want: Array, dtype| {
            want.reshape(&[batch as isize, -1, output_shape[0] as isize, output_shape[1] as isize])?
                .astype(dtype)
        };
        let (name, zero_padded) = (format!("{dtype} {windows:?}"), windows.unfold(&x, 0.0)?);

        let terms = channels * kernel_shape[0] * kernel_shape[1];
        let columns =
            zero_padded.reshape(&[batch, groups, 1, terms, output_shape[0] * output_shape[1]])?;
        let sums = (columns * weights.reshape(&[groups, filters, terms, 1])?).sum(3)?;
        let greatest = windows.unfold(&x, f64::NEG_INFINITY)?.max(2)?;
        let (narrow, weights) = (x.astype(dtype)?, weights.astype(dtype)?);
        let how = Convolution::new().stride(stride).dilation(dilation).padding(padding.clone());
        check(&name, &shaped(sums, dtype)?, || {
            nn::conv(&narrow, &weights, how.clone().groups(groups))
        });

        let how = Pooling::new(kernel_shape).stride(stride).dilation(dilation).padding(padding);
        check(&name, &shaped(greatest, dtype)?, || nn::max_pool(&narrow, how.clone()));
        let means = zero_padded.sum(2)? / (kernel_shape[0] * kernel_shape[1]) as f64;
        check(&name, &shaped(means, DType::F64)?, || nn::avg_pool(&x, how.clone()));
    }
    Ok(())
}

#[test]
fn both_methods_multiply_polynomials_exactly() -> Result<()> {
    let random = &mut Random(2);
    for lengths @ [first, second] in [[1, 1], [5, 8], [700, 300], [20_000, 6]] {
        let (a, b) = (whole_numbers(&[first], random)?, whole_numbers(&[second], random)?);
        let (a, b) = (a.astype(DType::I64)?, b.astype(DType::I64)?);
        let (left, right, mut product) =
            (a.to_vec::<i64>()?, b.to_vec::<i64>()?, vec![0; first + second - 1]);
        pairs(lengths).for_each(|[i, j]| product[i + j] += left[i] * right[j]);
        let (want, reversed) = (Array::from(product), b.flip(0)?);
        for method in [Method::Auto, Method::Direct, Method::Fft] {
            let (name, how) = (format!("{lengths:?}"), Filtering::new(Mode::Full).method(method));
            check(&name, &want, || signal::convolve(&a, &b, how.clone()));
            check(&name, &want, || signal::correlate(&a, &reversed, how.clone()));
        }
    }
    Ok(())
}

#[test]
fn rounding_in_a_window_does_not_depend_on_the_machine() -> Result<()> {
    let x = Array::arange(0, 60_000, 1, DType::F32)?.sin()?.reshape(&[2, 3, 100, 100])?;
    let weights = x.slice(s![..1, .., ..20, ..20])?;
    assert_eq!(at_every_level("conv", || nn::conv(&x, &weights, Convolution::new())).len(), 1);
    assert_eq!(at_every_level("avg_pool", || nn::avg_pool(&x, 5)).len(), 1);
    Ok(())
}

#[test]
fn a_window_that_does_not_fit_is_named() {
    let error = nn::max_pool(&array![[[1, 2, 3]]], Pooling::new(2).dilation(3)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Shape);
    assert!(error.to_string().starts_with("max_pool: a window of 2 with dilation 3 does not fit"));
}
