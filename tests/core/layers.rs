//! Checks that each top-level module of `src` refers only to modules in strictly lower layers.

use std::fs;
use std::path::Path;

use itertools::Itertools;

/// From the lowest layer to the highest. Modules in one layer must not refer to each other.
const LAYERS: [&[&str]; 7] = [
    &["error"],
    &["simd", "runtime"],
    &["genotypes", "stats"],
    &["io", "ld", "relatedness", "scores"],
    &["scan", "finemap"],
    &["assess", "simulate"],
    &["study"],
];

type ModulePath = Vec<String>;

fn get_layer_index(module: &str) -> usize {
    let index = LAYERS.iter().position(|layer| layer.contains(&module));
    index.unwrap_or_else(|| panic!("module `{module}` is not in LAYERS"))
}

/// Returns the module path and the source text of each Rust file under `directory`.
fn read_modules(directory: &Path, parent: &[String]) -> Vec<(ModulePath, String)> {
    let mut modules = Vec::new();
    for entry in fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let mut module = parent.to_vec();
        if !matches!(name, "mod" | "lib") {
            module.push(name.to_owned());
        }
        if path.is_dir() {
            modules.extend(read_modules(&path, &module));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            modules.push((module, fs::read_to_string(path).unwrap()));
        }
    }
    modules
}

/// Parses the path at the start of `text`, expanding `{...}` groups, and advances `text` past it.
fn parse_paths(text: &mut &str) -> Vec<ModulePath> {
    *text = text.trim_start();
    if let Some(group) = text.strip_prefix('{') {
        *text = group;
        let mut paths = Vec::new();
        loop {
            paths.extend(parse_paths(text));
            let end = text.find([',', '}']).expect("unclosed import group");
            let is_last = text[end..].starts_with('}');
            *text = &text[end + 1..];
            if is_last {
                return paths;
            }
        }
    }
    let end = text.find(|c: char| !c.is_alphanumeric() && !"_*".contains(c)).unwrap_or(text.len());
    let (segment, remainder) = text.split_at(end);
    *text = remainder;
    if segment.is_empty() {
        return Vec::new();
    }
    let suffixes = match remainder.strip_prefix("::").filter(|suffix| !suffix.starts_with('<')) {
        Some(suffix) => {
            *text = suffix;
            parse_paths(text)
        }
        None => vec![Vec::new()],
    };
    suffixes.into_iter().map(|suffix| [vec![segment.to_owned()], suffix].concat()).collect()
}

/// Returns the `crate::` and `super::` paths in the source of `module`, relative to the crate root.
fn find_references(module: &[String], source: &str) -> Vec<ModulePath> {
    let code = source.lines().filter(|line| !line.trim_start().starts_with("//")).join("\n");
    let starts = code.match_indices("crate::").chain(code.match_indices("super::"));
    let paths = starts
        .filter(|&(start, _)| !code[..start].ends_with("::"))
        .flat_map(|(start, _)| parse_paths(&mut &code[start..]));
    let resolve_path = |path: ModulePath| {
        let mut absolute_path = module.to_vec();
        for segment in path {
            match segment.as_str() {
                "crate" => absolute_path.clear(),
                "super" => drop(absolute_path.pop()),
                _ => absolute_path.push(segment),
            }
        }
        absolute_path
    };
    paths.map(resolve_path).collect()
}

#[test]
fn modules_refer_only_to_lower_layers() {
    let modules = read_modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[]);
    let (_, root_source) = modules.iter().find(|(module, _)| module.is_empty()).unwrap();
    let reexports = root_source.split("\npub use ").skip(1);
    let reexports = reexports.flat_map(|mut text| parse_paths(&mut text)).collect_vec();

    let mut violations = Vec::new();
    for (module, source) in modules.iter().filter(|(module, _)| !module.is_empty()) {
        let layer_index = get_layer_index(&module[0]);
        for reference in find_references(module, source) {
            let reexport = reexports.iter().find(|path| path.last() == reference.first());
            let target = &reexport.unwrap_or(&reference)[0];
            let breaks_order = *target != module[0] && get_layer_index(target) >= layer_index;
            let ties_plan_to_device = module.iter().take(2).eq(["scan", "plan"])
                && reference.iter().take(2).eq(["scan", "cpu"]);
            if breaks_order || ties_plan_to_device {
                violations.push(format!(
                    "{} refers to {}",
                    module.join("::"),
                    reference.join("::")
                ));
            }
        }
    }
    assert!(violations.is_empty(), "layer violations:\n{}", violations.join("\n"));
}

#[test]
fn grouped_and_relative_paths_are_resolved() {
    let module = ["io", "text"].map(String::from);
    let source = "use crate::{Error, scan::{Scan as S, plan},};\nsuper::super::ld::f::<u8>();";
    let references = find_references(&module, source);
    let references = references.iter().map(|path| path.join("::")).collect_vec();
    assert_eq!(references, ["Error", "scan::Scan", "scan::plan", "ld::f"]);
}
