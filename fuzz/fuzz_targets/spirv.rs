//! The SPIR-V reader and translator.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| jetcl_fuzz::on_large_stack(|| {
    if let Ok(module) = jetcl_spirv::Module::parse(bytes) {
        let constants: Vec<_> = (0..4).filter_map(|id| Some((id, vec![3; module.constant_size(id)?]))).collect();
        jetcl_fuzz::check(&jetcl_spirv::compile(&module, &constants, &Default::default()));
    }
}));
