//! Von Mises draws: angles from -π to π.

use std::f64::consts::{PI, TAU};

use crate::source::Source;
use crate::table::{distribution, methods};
use crate::ziggurat::normal;

methods! { is_legacy;
    /// Fills `out` with angles about `mu`, of concentration `kappa`.
    vonmises(mu: Any, kappa: NotNegative) -> f64
        = VonMises { mu, kappa, envelope: envelope(kappa, is_legacy) };
}

distribution!(VonMises { mu: f64, kappa: f64, envelope: Option<f64> } -> f64, |source| {
    match envelope {
        _ if kappa.is_nan() => kappa,
        _ if kappa < 1e-8 => PI * (2.0 * source.fraction() - 1.0),
        Some(envelope) => wrapped(mu + deviation(source, kappa, envelope)),
        None => match mu + kappa.recip().sqrt() * normal::<f64>(source) {
            angle if angle < -PI => angle + TAU,
            angle if angle > PI => angle - TAU,
            angle => angle,
        },
    }
});

/// The parameter of the wrapped Cauchy envelope, or `None` where the normal approximation serves.
/// The legacy algorithm turns to that only where rounding would make it reject for ever.
#[inline]
fn envelope(kappa: f64, is_legacy: bool) -> Option<f64> {
    if kappa < 1e-5 {
        return Some(kappa.recip() + kappa);
    }
    let tau = 1.0 + (1.0 + 4.0 * kappa * kappa).sqrt();
    let rho = (tau - (2.0 * tau).sqrt()) / (2.0 * kappa);
    let envelope = (1.0 + rho * rho) / (2.0 * rho);
    (kappa <= if is_legacy { 5e16 } else { 1e6 } && envelope > 1.0).then_some(envelope)
}

/// Best and Fisher, "Efficient simulation of the von Mises distribution" (1979).
#[inline]
fn deviation(source: &mut impl Source, kappa: f64, envelope: f64) -> f64 {
    loop {
        let z = (PI * source.fraction()).cos();
        let cosine = (1.0 + envelope * z) / (envelope + z);
        let (c, u) = (kappa * (envelope - cosine), source.fraction());
        if c * (2.0 - c) - u >= 0.0 || (c / u).ln() + 1.0 - c >= 0.0 {
            return cosine.acos().copysign(source.fraction() - 0.5);
        }
    }
}

#[inline]
fn wrapped(angle: f64) -> f64 {
    let turned = angle.abs() + PI;
    let size = if turned < TAU { turned } else { turned % TAU } - PI;
    if angle < 0.0 { -size } else { size }
}
