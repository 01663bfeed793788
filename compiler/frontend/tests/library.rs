//! Compiles and verifies every function of the standard library. `LIBRARY_NAME` narrows it to the names that hold it.

#[test]
fn every_built_in_compiles_to_valid_ir() {
    let filter = std::env::var("LIBRARY_NAME").unwrap_or_default();
    let mut faults = Vec::new();
    for name in jetcl_stdlib::names().filter(|name| name.contains(&filter)) {
        let outcome = jetcl_frontend::compile_built_in(name);
        faults.extend((!outcome.log.is_empty()).then(|| format!("{name}:\n{}", outcome.log)));
        for func in outcome.unit.iter().flat_map(|unit| unit.module.functions.values()) {
            match &func.body {
                Some(body) => faults.extend(jetcl_ir::verify(body).err().map(|error| error.to_string())),
                None if func.linkage == jetcl_ir::Linkage::Host => {}
                None => faults.push(format!("{} has no body", func.name)),
            }
        }
    }
    assert!(faults.is_empty(), "{} faults, starting with\n{}", faults.len(), faults[..faults.len().min(5)].join("\n"));
}
