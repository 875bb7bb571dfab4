//! Finds the edges in a picture that the caller owns. It needs none of polyad's features.

use polyad::prelude::*;
use polyad::{Result, View, ViewMut, Zip};

/// The size of a picture whose pixels are red, green and blue bytes.
#[derive(Clone, Copy)]
struct Frame {
    width: usize,
    height: usize,
    /// The bytes from one row to the next, which cameras and screens often pad.
    row_bytes: usize,
}

/// Writes the strength of the edge at each pixel of `rgb` to `edges`, by Sobel's operator. The border
/// is left as it is. Nothing of polyad shows in the signature, except its error.
fn find_edges(
    rgb: &[u8],
    Frame { width, height, row_bytes }: Frame,
    edges: &mut [u8],
) -> Result<()> {
    let rgb = View::from_strided_slice(rgb, &[height, width, 3], &[row_bytes as isize, 3, 1])?;
    let grey = rgb.matmul(&array![0.299_f32, 0.587, 0.114])?;

    // The operator smooths along one axis, and takes differences along the other.
    let slope = |x: &Array| -> Result<Array> {
        let smooth = x.slice(s![1..-1])? * 2 + x.slice(s![..-2])? + x.slice(s![2..])?;
        Ok(smooth.slice(s![.., 2..])? - smooth.slice(s![.., ..-2])?)
    };
    let (across, down) = (slope(&grey)?, slope(&grey.t())?.t());

    let mut edges = ViewMut::from_slice(edges, &[height, width])?;
    Zip::from(&mut edges.slice_mut(s![1..-1, 1..-1])?)
        .and(&across.view::<f32>()?)
        .and(&down.view::<f32>()?)
        .par_for_each(|edge, x, y| *edge = ((x * x + y * y).sqrt() / 4.0).round() as u8)
}

/// An orange disc on blue, in cells that are twice as tall as they are wide.
fn disc(frame: Frame) -> Vec<u8> {
    let mut rgb = vec![0; frame.height * frame.row_bytes];
    for (y, row) in rgb.chunks_mut(frame.row_bytes).enumerate() {
        for (x, pixel) in row.chunks_exact_mut(3).take(frame.width).enumerate() {
            let (dx, dy) = (x.abs_diff(frame.width / 2), 2 * y.abs_diff(frame.height / 2));
            let is_inside = dx * dx + dy * dy < frame.height.pow(2) / 2;
            pixel.copy_from_slice(if is_inside { &[255, 190, 60] } else { &[0, 20, 120] });
        }
    }
    rgb
}

fn main() -> Result<()> {
    let frame = Frame { width: 50, height: 21, row_bytes: 160 };
    let mut edges = vec![0; frame.width * frame.height];
    find_edges(&disc(frame), frame, &mut edges)?;
    for row in edges.chunks(frame.width) {
        let shade = |&edge: &u8| [' ', '.', '+', '#'][usize::from(edge / 64)];
        println!("{}", String::from_iter(row.iter().map(shade)).trim_end());
    }
    Ok(())
}

#[test]
fn it_agrees_with_the_operator_written_out() -> Result<()> {
    let frame = Frame { width: 13, height: 9, row_bytes: 41 };
    let (rgb, mut edges) = (disc(frame), vec![7; 13 * 9]);
    find_edges(&rgb, frame, &mut edges)?;
    let grey = |y: usize, x: usize| -> f64 {
        let pixel = &rgb[y * 41 + 3 * x..];
        [0.299, 0.587, 0.114]
            .iter()
            .zip(pixel)
            .map(|(weight, &byte)| weight * f64::from(byte))
            .sum()
    };
    for (at, &edge) in edges.iter().enumerate() {
        let (y, x) = (at / 13, at % 13);
        if !(1..8).contains(&y) || !(1..12).contains(&x) {
            assert_eq!(edge, 7);
            continue;
        }
        let (mut across, mut down) = (0.0, 0.0);
        for (step, weight) in [1.0, 2.0, 1.0].into_iter().enumerate() {
            across += weight * (grey(y + step - 1, x + 1) - grey(y + step - 1, x - 1));
            down += weight * (grey(y + 1, x + step - 1) - grey(y - 1, x + step - 1));
        }
        assert!((f64::from(edge) - f64::hypot(across, down) / 4.0).abs() < 0.51, "at ({y}, {x})");
    }
    Ok(())
}
