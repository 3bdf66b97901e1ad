//! Selects the int8 kernel for the processor.

use std::{env, fmt};

use super::{
    PackedWeights, portable::PortablePanels, quantization::QuantizationRange,
    quantization::QuantizedRows,
};
#[cfg(target_arch = "x86_64")]
use super::{
    panels::{InstructionSet, Panels},
    x86::{Avx2, Avx512Bw, Avx512Vnni, AvxVnni},
};
use crate::error::{EncoderError, Result};

const KERNEL_VARIABLE: &str = "EDITCAST_KERNEL";

/// An implementation of int8 matrix multiplication that this processor supports.
#[derive(Clone, Copy)]
pub struct Int8Kernel {
    name: &'static str,
    pub(super) range: QuantizationRange,
    pub(super) pack_weights: fn(&QuantizedRows) -> Box<dyn PackedWeights>,
}

impl Int8Kernel {
    #[cfg(target_arch = "x86_64")]
    pub(super) fn detect<I: InstructionSet>(name: &'static str) -> Option<Self> {
        I::detect().map(|_| Self {
            name,
            range: Panels::<I>::RANGE,
            pack_weights: |weights| Box::new(Panels::<I>::new(weights)),
        })
    }

    /// The kernels that this processor supports, from the fastest.
    pub fn list_supported() -> Vec<Self> {
        let kernels = [
            #[cfg(target_arch = "x86_64")]
            Self::detect::<Avx512Vnni>("avx512-vnni"),
            #[cfg(target_arch = "x86_64")]
            Self::detect::<AvxVnni>("avx-vnni"),
            #[cfg(target_arch = "x86_64")]
            Self::detect::<Avx512Bw>("avx512"),
            #[cfg(target_arch = "x86_64")]
            Self::detect::<Avx2>("avx2"),
            Some(Self {
                name: "portable",
                range: PortablePanels::get_range(),
                pack_weights: |weights| Box::new(PortablePanels::new(weights)),
            }),
        ];
        kernels.into_iter().flatten().collect()
    }

    /// The kernel that `EDITCAST_KERNEL` names, or else the fastest one.
    pub fn from_environment() -> Result<Self> {
        let kernels = Self::list_supported();
        let Some(name) = env::var_os(KERNEL_VARIABLE).filter(|name| !name.is_empty()) else {
            return Ok(kernels[0]);
        };
        kernels.iter().copied().find(|kernel| name.eq_ignore_ascii_case(kernel.name)).ok_or_else(
            || EncoderError::UnsupportedKernel {
                name: name.to_string_lossy().into(),
                supported_names: kernels.iter().map(|kernel| kernel.name).collect(),
            },
        )
    }
}

impl fmt::Debug for Int8Kernel {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name)
    }
}
