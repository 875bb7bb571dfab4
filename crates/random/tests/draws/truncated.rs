//! Truncated normal draws against the integral of their density.

use crate::{in_every_setting, seeded};

const INF: f64 = f64::INFINITY;

fn sample([loc, scale, low, high]: [f64; 4], len: usize) -> Vec<f64> {
    let mut values = vec![0.0; len];
    seeded(5).truncated_normal(&[loc], &[scale], &[low], &[high], &mut values).unwrap();
    assert!(values.iter().all(|value| value.is_finite() && (low..=high).contains(value)));
    values
}

/// Pearson's statistic over 50 bins.
fn chi_square([loc, scale, low, high]: [f64; 4], values: &[f64]) -> f64 {
    const BINS: usize = 50;
    let peak = loc.clamp(low, high);
    let gap = (peak - loc) / scale;
    let density = |x: f64| (-(x - peak) / scale * (gap + (x - peak) / scale / 2.0)).exp();
    let mass = |from: f64, to: f64| {
        let midpoints = (0..2000).map(|step| from + (to - from) * (f64::from(step) + 0.5) / 2000.0);
        midpoints.map(density).sum::<f64>() * (to - from)
    };
    // Bins cover the density down to `exp(-level)`; the outer two reach on to where it vanishes.
    let reach = |level: f64| scale * 2.0 * level / (gap.abs() + gap.hypot((2.0 * level).sqrt()));
    let (start, end) = (low.max(peak - reach(6.0)), high.min(peak + reach(6.0)));
    let width = (end - start) / BINS as f64;
    let edge = |bin: usize| match bin {
        0 => low.max(peak - reach(40.0)),
        BINS => high.min(peak + reach(40.0)),
        _ => start + width * bin as f64,
    };
    let mut counts = [0.0; BINS];
    values.iter().for_each(|x| counts[(((x - start) / width) as usize).min(BINS - 1)] += 1.0);
    let masses: [f64; BINS] = std::array::from_fn(|bin| mass(edge(bin), edge(bin + 1)));
    let per_mass = values.len() as f64 / masses.iter().sum::<f64>();
    let terms = counts.iter().zip(masses).map(|(count, mass)| (count, mass * per_mass));
    terms.map(|(count, expected)| (count - expected).powi(2) / expected).sum()
}

#[test]
fn draws_follow_the_density_from_the_middle_to_far_tails() {
    let table = [
        [0.0, 1.0, -INF, INF],
        [3.0, 2.0, -1.0, 7.0],
        [0.0, 1.0, -0.01, 2.4],
        [0.0, 1.0, 0.0, 0.99],
        [0.0, 1.0, 0.0, INF],
        [0.0, 1.0, 1.0, 2.0],
        [1.0, 3.0, -INF, -5.0],
        [0.0, 1.0, -8.1, -8.0],
        [0.0, 1.0, 50.0, INF],
        [0.0, 1.0, 1e5, 1e5 + 3e-5],
        [-1e200, 1.0, 0.0, INF],
        [1e30, 1e-30, -1e-90, 0.0],
    ];
    for row in table {
        // With 49 degrees of freedom, a true sample exceeds 100 once in 40,000 times.
        let statistic = chi_square(row, &sample(row, 400_000));
        assert!(statistic < 100.0, "{row:?}: {statistic}");
    }
}

#[test]
fn extreme_parameters_give_values_within_bounds() {
    assert_eq!(sample([0.0, 1.0, 4.0, 4.0], 3), [4.0; 3]);
    assert_eq!(sample([0.0, 1e-300, 1e300, INF], 3), [1e300; 3]);
    assert_eq!(sample([1e308, 5e-324, -INF, -1e308], 3), [-1e308; 3]);
    assert_eq!(sample([1.0, 5e-324, -INF, INF], 3), [1.0; 3]);
    let spread = sample([0.0, 1e308, -1.7e308, 1.7e308], 100);
    assert!(spread.iter().all(|value| value.abs() < 1.7e308));
}

#[test]
fn shared_and_separate_bounds_agree_in_every_setting() {
    let (mut expected, lows) = (vec![0.0; 50_000], vec![1.5; 50_000]);
    seeded(5).truncated_normal(&[0.0], &[1.0], &lows, &[3.0], &mut expected).unwrap();
    in_every_setting(|level, threads| {
        assert!(sample([0.0, 1.0, 1.5, 3.0], 50_000) == expected, "{level}, {threads} threads");
    });
}
