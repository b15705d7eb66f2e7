//! Loop unrolling, as an adapter that doubles a back end's vector width.

use super::{Doubles, sealed::Sealed};

/// Treats two vectors as one, so that a loop's long dependency chains execute in parallel.
#[derive(Clone, Copy)]
pub struct Paired<D>(pub D);

macro_rules! elementwise_operations {
    ($($name:ident($($arg:ident),*);)*) => {$(
        #[inline(always)]
        fn $name(self, $($arg: Self::Vector),*) -> Self::Vector {
            [self.0.$name($($arg[0]),*), self.0.$name($($arg[1]),*)]
        }
    )*};
}

macro_rules! reductions {
    ($($name:ident by $combine:ident;)*) => {$(
        #[inline(always)]
        fn $name(self, [a, b]: Self::Vector) -> f64 {
            self.0.$name(self.0.$combine(a, b))
        }
    )*};
}

impl<D> Sealed for Paired<D> {}

impl<D: Doubles> Doubles for Paired<D> {
    type Vector = [D::Vector; 2];

    #[inline(always)]
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        self.0.run(kernel)
    }

    #[inline(always)]
    fn splat(self, value: f64) -> Self::Vector {
        [self.0.splat(value); 2]
    }

    #[inline(always)]
    fn add_masked(self, bits: u16, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        [self.0.add_masked(bits, a[0], b[0]), self.0.add_masked(bits >> D::LANES, a[1], b[1])]
    }

    elementwise_operations! {
        add(a, b);
        sub(a, b);
        mul(a, b);
        mul_add(a, b, c);
        neg_mul_add(a, b, c);
        min(a, b);
        max(a, b);
        inverse_sqrt(a);
        select_if_less(a, b, value);
        shift_to_exponent(a);
    }

    reductions! {
        reduce_sum by add;
        reduce_min by min;
        reduce_max by max;
    }
}
