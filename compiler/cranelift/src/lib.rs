//! Emits code for any CPU that Cranelift knows, scalar or in 128-bit vectors.
//!
//! The IR is optimised already, so Cranelift's own optimiser is off. That also keeps it from merging accesses.

mod lanes;
mod target;
mod translate;

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::__m128i;

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{ExternalName, LibCall};
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, FinalizedRelocTarget};
use jetcl_ir::{EntityRef, Function, Loc, Value};
use jetcl_legalize::{MachineCode, legalize};

/// More than a return address, a frame pointer and the argument area of any calling convention.
const CALL_OVERHEAD: usize = 256;

#[derive(Debug, thiserror::Error)]
#[error("Cranelift: {0}")]
pub struct Error(String);

/// A CPU to compile for.
pub struct Machine {
    isa: OwnedTargetIsa,
}

impl Machine {
    pub fn host() -> Result<Machine, Error> {
        Machine::new(cranelift_native::builder().map_err(|reason| Error(reason.to_owned()))?)
    }

    /// The plainest CPU of a target triple.
    pub fn named(triple: &str) -> Result<Machine, Error> {
        Machine::new(isa::lookup_by_name(triple).map_err(|error| Error(error.to_string()))?)
    }

    fn new(isa: isa::Builder) -> Result<Machine, Error> {
        let mut flags = settings::builder();
        for (name, value) in [("opt_level", "none"), ("enable_verifier", "false"), ("unwind_info", "false")] {
            flags.set(name, value).expect("Cranelift has this setting");
        }
        Ok(Machine { isa: isa.finish(settings::Flags::new(flags)).map_err(|error| Error(error.to_string()))? })
    }

    /// The first function starts the code.
    pub fn compile(&self, functions: &[Function]) -> Result<MachineCode, Error> {
        let mut code = MachineCode::default();
        let (mut starts, mut calls) = (Vec::new(), Vec::new());
        for func in functions {
            let func = legalize(func, &target::Portable);
            let mut context = Context::for_function(translate::translate(&func, &*self.isa));
            let names = context.func.params.user_named_funcs().clone();
            let compiled = context.compile(&*self.isa, &mut ControlPlane::default());
            let buffer = &compiled.map_err(|error| Error(format!("{:?}", error.inner)))?.buffer;
            let start = code.bytes.len().next_multiple_of(64);
            starts.push(start);
            code.bytes.resize(start, 0);
            code.bytes.extend(buffer.data());
            // Nothing recurses, so no chain of calls needs more than all the frames.
            code.stack_bytes +=
                buffer.frame_layout().map_or(0, |frame| frame.frame_to_fp_offset as usize) + CALL_OVERHEAD;
            for range in buffer.get_srclocs_sorted() {
                let loc =
                    if range.loc.is_default() { Loc::NONE } else { func[Value::new(range.loc.bits() as usize)].loc };
                code.mark_line(start + range.start as usize, loc);
            }
            for reloc in buffer.relocs() {
                let at = start + reloc.offset as usize;
                match (reloc.kind, &reloc.target) {
                    (Reloc::Abs8, FinalizedRelocTarget::ExternalName(ExternalName::User(name))) => {
                        calls.push((at, names[*name].index as usize));
                    }
                    (Reloc::Abs8, FinalizedRelocTarget::ExternalName(ExternalName::LibCall(call))) => {
                        code.bytes[at..at + 8].copy_from_slice(&(library_function(*call)? as u64).to_ne_bytes());
                    }
                    (kind, _) => return Err(Error(format!("a relocation of kind {kind} is not supported"))),
                }
            }
        }
        code.instruction_bytes = code.bytes.len();
        code.pointers = calls.into_iter().map(|(at, callee)| (at, starts[callee])).collect();
        Ok(code)
    }

    /// The functions in Cranelift's IR.
    pub fn listing(&self, functions: &[Function]) -> String {
        let text = |func| translate::translate(&legalize(func, &target::Portable), &*self.isa).to_string();
        functions.iter().map(text).collect()
    }
}

/// What Cranelift calls on a CPU that lacks an instruction.
fn library_function(call: LibCall) -> Result<usize, Error> {
    macro_rules! with_c_convention {
        ($function:path, $ty:ty, $($arg:ident),*) => {{
            extern "C" fn wrapper($($arg: $ty),*) -> $ty {
                $function($($arg),*)
            }
            wrapper as *const () as usize
        }};
    }
    Ok(match call {
        LibCall::CeilF32 => with_c_convention!(libm::ceilf, f32, x),
        LibCall::CeilF64 => with_c_convention!(libm::ceil, f64, x),
        LibCall::FloorF32 => with_c_convention!(libm::floorf, f32, x),
        LibCall::FloorF64 => with_c_convention!(libm::floor, f64, x),
        LibCall::TruncF32 => with_c_convention!(libm::truncf, f32, x),
        LibCall::TruncF64 => with_c_convention!(libm::trunc, f64, x),
        LibCall::NearestF32 => with_c_convention!(libm::rintf, f32, x),
        LibCall::NearestF64 => with_c_convention!(libm::rint, f64, x),
        LibCall::FmaF32 => with_c_convention!(libm::fmaf, f32, a, b, c),
        LibCall::FmaF64 => with_c_convention!(libm::fma, f64, a, b, c),
        #[cfg(target_arch = "x86_64")]
        LibCall::X86Pshufb => shuffle_bytes as *const () as usize,
        _ => return Err(Error(format!("this CPU needs {call}, which is not supplied"))),
    })
}

/// SSSE3's `pshufb`.
#[cfg(target_arch = "x86_64")]
#[expect(improper_ctypes_definitions, reason = "System V passes these in vector registers, as Cranelift does")]
extern "C" fn shuffle_bytes(bytes: __m128i, picks: __m128i) -> __m128i {
    let [bytes, picks]: [[u8; 16]; 2] = bytemuck::cast([bytes, picks]);
    bytemuck::cast(picks.map(|pick| if pick < 0x80 { bytes[usize::from(pick % 16)] } else { 0 }))
}
