//! The x86 instruction sets for [`super::panels`].
//!
//! A value of each type proves that the processor has its instructions, since only `detect` creates
//! one. That is the safety argument for every intrinsic here.
#![expect(unsafe_code)]

use std::arch::{asm, x86_64::*};

use super::panels::InstructionSet;

macro_rules! define_instruction_set {
    (
        $(#[$attribute:meta])*
        $name:ident: $($feature:tt),+;
        type Vector = $vector:ty;
        type Block = $block:ty;
        const HAS_NARROW_SUMS = $has_narrow_sums:literal;
        $($method:item)*
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy)]
        pub(super) struct $name(());

        impl InstructionSet for $name {
            type Vector = $vector;
            type Block = $block;
            const HAS_NARROW_SUMS: bool = $has_narrow_sums;

            fn detect() -> Option<Self> {
                ($(is_x86_feature_detected!($feature))&&+).then_some(Self(()))
            }

            #[inline(always)]
            fn dispatch<T>(self, kernel: impl FnOnce() -> T) -> T {
                $(#[target_feature(enable = $feature)])+
                #[inline(never)]
                fn call_kernel<T>(kernel: impl FnOnce() -> T) -> T {
                    kernel()
                }
                unsafe { call_kernel(kernel) }
            }

            $(#[inline(always)] $method)*
        }
    };
}

define_instruction_set! {
    /// Ice Lake, Zen 4 and later. The sums of a tile occupy 24 of the 32 registers.
    Avx512Vnni: "avx512f", "avx512vnni";
    type Vector = __m512i;
    type Block = [__m512i; 4];
    const HAS_NARROW_SUMS = false;

    fn accumulate(self, sums: __m512i, activations: i32, weights: __m512i) -> __m512i {
        unsafe { _mm512_dpbusd_epi32(sums, _mm512_set1_epi32(activations), weights) }
    }

    fn add_to_totals(self, totals: __m512i, sums: __m512i) -> __m512i {
        unsafe { _mm512_add_epi32(totals, sums) }
    }
}

define_instruction_set! {
    /// Alder Lake and later. The sums of a tile occupy 12 of the 16 registers.
    AvxVnni: "avx2", "avxvnni";
    type Vector = __m256i;
    type Block = [__m256i; 2];
    const HAS_NARROW_SUMS = false;

    fn accumulate(self, sums: __m256i, activations: i32, weights: __m256i) -> __m256i {
        unsafe { _mm256_dpbusd_avx_epi32(sums, _mm256_set1_epi32(activations), weights) }
    }

    fn add_to_totals(self, totals: __m256i, sums: __m256i) -> __m256i {
        unsafe { _mm256_add_epi32(totals, sums) }
    }
}

define_instruction_set! {
    /// Skylake servers.
    Avx512Bw: "avx512f", "avx512bw";
    type Vector = __m512i;
    type Block = [__m512i; 4];
    const HAS_NARROW_SUMS = true;

    fn accumulate(self, sums: __m512i, activations: i32, weights: __m512i) -> __m512i {
        unsafe { _mm512_add_epi16(sums, _mm512_maddubs_epi16(_mm512_set1_epi32(activations), weights)) }
    }

    fn add_to_totals(self, totals: __m512i, sums: __m512i) -> __m512i {
        unsafe { _mm512_add_epi32(totals, _mm512_madd_epi16(sums, _mm512_set1_epi16(1))) }
    }
}

define_instruction_set! {
    /// Haswell, Zen and later.
    Avx2: "avx2";
    type Vector = __m256i;
    type Block = [__m256i; 2];
    const HAS_NARROW_SUMS = true;

    fn accumulate(self, sums: __m256i, activations: i32, weights: __m256i) -> __m256i {
        unsafe { add_pair_products(sums, _mm256_set1_epi32(activations), weights) }
    }

    fn add_to_totals(self, totals: __m256i, sums: __m256i) -> __m256i {
        unsafe { _mm256_add_epi32(totals, _mm256_madd_epi16(sums, _mm256_set1_epi16(1))) }
    }
}

/// With intrinsics, the compiler reassociates the sums of unrolled steps and spills them.
#[inline]
#[target_feature(enable = "avx2")]
fn add_pair_products(mut sums: __m256i, activations: __m256i, weights: __m256i) -> __m256i {
    // SAFETY: both instructions are AVX2, and touch only the named registers.
    unsafe {
        asm!(
            "vpmaddubsw {products}, {activations}, {weights}",
            "vpaddw {sums}, {sums}, {products}",
            sums = inout(ymm_reg) sums,
            activations = in(ymm_reg) activations,
            weights = in(ymm_reg) weights,
            products = out(ymm_reg) _,
            options(nomem, nostack, preserves_flags),
        );
    }
    sums
}

/// Requests the cache line at `address`, which need not be valid, into the L2 cache.
#[inline(always)]
pub(super) fn prefetch(address: *const u8) {
    // SAFETY: every x86-64 processor has SSE, and a prefetch cannot fault.
    unsafe { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
}
