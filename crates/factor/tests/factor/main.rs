//! Each routine is judged by residuals, which a naive matrix type computes in double precision.

mod direct;
mod edges;
mod general;
mod naive;
mod orthogonal;
mod samples;
mod subject;
