//! The kinds of vector instructions that a host may have.

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Simd {
    /// 512 bits, on x86-64
    Avx512,
    /// 256 bits, on x86-64
    Avx2,
    /// Cranelift's 128-bit vectors, on any host
    Portable,
}

impl Simd {
    /// Those that this computer has, the widest first.
    pub fn available() -> Vec<Simd> {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            let is_wide = is_x86_feature_detected!("avx512dq") && is_x86_feature_detected!("bmi2");
            return is_wide.then_some(Simd::Avx512).into_iter().chain([Simd::Avx2, Simd::Portable]).collect();
        }
        vec![Simd::Portable]
    }

    pub fn best() -> Simd {
        Simd::available()[0]
    }

    pub fn lanes(self) -> u64 {
        match self {
            Simd::Avx512 => 8,
            Simd::Avx2 => 4,
            Simd::Portable => 2,
        }
    }
}
