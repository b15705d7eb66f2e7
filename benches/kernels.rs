//! `cargo bench -p credloci-benches`: kernels, searches and fine-mapping, on each back end.

use std::hint::black_box;

use credloci::finemap::{self, Locus, Method, SizePrior};
use credloci::ld::{Entries, Ld};
use credloci::scan::{Cohort, Folds, Scan, Settings, beam_search, mdr};
use credloci::simd::{Backend, CacheLine, MAX_ROWS, RowLists, SLOTS, Simd, SimdJob};
use credloci::simulate::{Design, Penetrance, simulate};
use credloci::{Genotypes, JobMonitor};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use rand::prelude::*;

/// Lists and sums a quarter of a window's rows.
struct KernelBenchmarks<'a>(&'a mut Criterion, &'static str);

impl SimdJob for KernelBenchmarks<'_> {
    type Output = ();

    fn run<S: Simd>(self, simd: S) {
        let mut rng = SmallRng::seed_from_u64(0);
        let matrix: Vec<_> = (0..=MAX_ROWS).map(|_| CacheLine(rng.random())).collect();
        let words: Vec<_> =
            (0..MAX_ROWS / 64).map(|_| rng.random::<u64>() & rng.random::<u64>()).collect();
        let (mut lists, mut counters) = (RowLists::default(), [CacheLine::default(); SLOTS]);
        lists.push(simd, 0, &words);

        let mut group = self.0.benchmark_group(self.1);
        group.throughput(Throughput::Elements(lists.get(0).row_count() as u64));
        group.bench_function("list rows", |bencher| {
            bencher.iter(|| {
                lists.clear();
                simd.run(
                    #[inline(always)]
                    || lists.push(simd, 0, black_box(&words)),
                );
            });
        });
        group.bench_function("sum rows", |bencher| {
            bencher.iter(|| {
                simd.run(
                    #[inline(always)]
                    || lists.get(0).sum_columns(simd, &matrix, black_box(&mut counters), false),
                );
            });
        });
    }
}

fn bench_kernels(criterion: &mut Criterion) {
    for backend in Backend::list_available() {
        backend.run(KernelBenchmarks(criterion, backend.name()));
    }
}

/// With few samples, deriving and bounding the tables dominates the time; with many, counting.
fn bench_scans(criterion: &mut Criterion) {
    for (order, snp_count, sample_count) in
        [(2, 4000, 200), (2, 2000, 16_384), (3, 300, 1600), (4, 70, 1600)]
    {
        let mut rng = SmallRng::seed_from_u64(0);
        let frequencies: Vec<f64> = (0..snp_count).map(|_| rng.random_range(0.05..0.5)).collect();
        let calls: Vec<i8> = (0..sample_count * snp_count)
            .map(|i| (0..2).map(|_| i8::from(rng.random_bool(frequencies[i % snp_count]))).sum())
            .collect();
        let genotypes = Genotypes::from_fn(sample_count, snp_count, |sample, snp| {
            calls[sample * snp_count + snp]
        })
        .unwrap();
        let is_case: Vec<_> = (0..sample_count).map(|_| Some(rng.random())).collect();
        let cohort = Cohort::new(&is_case, None, Default::default()).unwrap();

        let mut group =
            criterion.benchmark_group(format!("order {order}, {snp_count} x {sample_count}"));
        for backend in Backend::list_available() {
            let settings =
                Settings { backend, thread_count: Some(1), ..Settings::new(0..snp_count, [order]) };
            let scan = Scan::new(&genotypes, &cohort, settings, &JobMonitor::default()).unwrap();
            group.sample_size(10).throughput(Throughput::Elements(scan.model_counts().sum()));
            group.bench_function(backend.name(), |bencher| {
                bencher.iter(|| scan.run(scan.units(), &JobMonitor::default()).unwrap());
            });
        }
    }
}

fn bench_searches(criterion: &mut Criterion) {
    let (model, monitor) =
        (Penetrance::generate_pure(&[0.4; 2], 0.1, None, 0).unwrap(), JobMonitor::default());
    let design = Design {
        case_count: 800,
        control_count: 800,
        snp_count: 3000,
        noise_maf: [0.05, 0.5],
        missing_rate: 0.0,
        causal_snps: None,
    };
    let simulate_data = || simulate(&model, &design, 0, &monitor).unwrap();
    let data = simulate_data();
    let is_case: Vec<_> = data.is_case.iter().copied().map(Some).collect();
    let cohort = Cohort::new(&is_case, None, Default::default()).unwrap();
    let (folds, starts) =
        (Folds::new(&cohort, 10, 0).unwrap(), Vec::from_iter(0..design.snp_count));

    let mut group = criterion.benchmark_group("3000 SNPs, 1600 samples");
    group.sample_size(10).bench_function("simulate", |bencher| bencher.iter(simulate_data));
    for backend in Backend::list_available() {
        let build_settings =
            |order| Settings { backend, thread_count: Some(1), ..Settings::new(0..3000, [order]) };
        group.bench_function(format!("MDR of pairs, {}", backend.name()), |bencher| {
            bencher.iter(|| mdr(&data.genotypes, &folds, build_settings(2), &monitor).unwrap());
        });
        group.bench_function(format!("beams to order 4, {}", backend.name()), |bencher| {
            bencher.iter(|| {
                beam_search(&data.genotypes, &cohort, &starts, &build_settings(4), &monitor)
                    .unwrap()
            });
        });
    }
}

fn bench_loci(criterion: &mut Criterion) {
    for (variant_count, max_causal, method) in
        [(1000, 3, Method::Exact), (60, 5, Method::Exact), (1000, 10, Method::Sampled)]
    {
        let ld: Vec<_> = (0..variant_count * variant_count)
            .map(|i: usize| 0.9f64.powi((i / variant_count).abs_diff(i % variant_count) as i32))
            .collect();
        let z: Vec<_> = (0..variant_count)
            .map(|j| {
                6.0 * ld[variant_count / 4 * variant_count + j]
                    + 5.0 * ld[variant_count / 2 * variant_count + j]
            })
            .collect();
        let names = vec![String::new(); variant_count];
        let locus = Locus { names: &names, z: &z, ld: Ld::new(Entries::F64(&ld)).unwrap() };

        let mut group =
            criterion.benchmark_group(format!("{method:?}, up to {max_causal} of {variant_count}"));
        for backend in Backend::list_available() {
            let (size_prior, thread_count) = (SizePrior::UpTo(max_causal), Some(1));
            let settings = finemap::Settings {
                size_prior,
                method,
                thread_count,
                backend,
                ..Default::default()
            };
            group.sample_size(10).bench_function(backend.name(), |bencher| {
                bencher
                    .iter(|| finemap::finemap(&locus, &settings, &JobMonitor::default()).unwrap());
            });
        }
    }
}

criterion_group!(benches, bench_kernels, bench_scans, bench_searches, bench_loci);

criterion_main!(benches);
