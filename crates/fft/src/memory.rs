//! Where a transform reads and writes.

/// The scalars of an input and an output.
pub enum Buffers<'a, T> {
    OutOfPlace(&'a [T], &'a mut [T]),
    InPlace(&'a mut [T]),
}

impl<'a, T> Buffers<'a, T> {
    pub(crate) fn input(&self) -> &[T] {
        match self {
            Self::OutOfPlace(input, _) => input,
            Self::InPlace(data) => data,
        }
    }

    pub(crate) fn output(&mut self) -> &mut [T] {
        let (Self::OutOfPlace(_, output) | Self::InPlace(output)) = self;
        output
    }

    /// Cuts the buffers into parts that have these lengths in the input and in the output.
    pub(crate) fn chunks(self, [from, to]: [usize; 2]) -> impl Iterator<Item = Self> {
        let (input, output) = match self {
            Self::OutOfPlace(input, output) => (input, output),
            Self::InPlace(data) => (&[][..], data),
        };
        let mut inputs = input.chunks(from);
        output.chunks_mut(to).map(move |output| match inputs.next() {
            Some(input) => Self::OutOfPlace(input, output),
            None => Self::InPlace(output),
        })
    }
}
