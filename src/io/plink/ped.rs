//! Reads PLINK text genotypes: a .ped has one sample in each row, and a .tped has one SNP.

use std::path::Path;

use crate::error::InputError;
use crate::genotypes::SampleMajorBuilder;
use crate::io::GenotypeTable;
use crate::io::calling::{CallStats, CalledGenotypes, Caller, Coding, SnpCaller};
use crate::io::text::{Column, Record, Table};
use crate::{Error, JobMonitor, Result};

const FAM_COLUMN_COUNT: usize = 6;
const MAP_COLUMN_COUNT: usize = 4;

impl GenotypeTable {
    /// Reads a .ped with `snp_count` SNPs. The `columns` of the result are those of a .fam.
    pub fn read_ped(path: &Path, snp_count: usize, monitor: &JobMonitor) -> Result<Self> {
        let mut reader = PedReader::open(path, FAM_COLUMN_COUNT, snp_count)?;
        let mut caller = Caller::new(Coding::Letters, 0.0);
        let mut builder = SampleMajorBuilder::new(snp_count);
        let mut call_stats = vec![CallStats::default(); snp_count];
        let mut calls = vec![0; snp_count];
        while reader.read_row(monitor)? {
            let snps = calls.iter_mut().zip(&mut call_stats);
            for ((call, stats), alleles) in snps.zip(reader.iter_allele_pairs()) {
                let alleles = alleles.ok_or_else(|| reader.build_allele_pair_error())?;
                *call = caller.call_alleles(alleles, stats);
            }
            builder.push(&calls)?;
        }
        reader.into_genotype_table(caller.finish(builder.finish(monitor)?, call_stats))
    }

    /// Reads a .tped with `sample_count` samples. The `columns` of the result are those of a .map.
    pub fn read_tped(path: &Path, sample_count: usize, monitor: &JobMonitor) -> Result<Self> {
        let mut reader = PedReader::open(path, MAP_COLUMN_COUNT, sample_count)?;
        let mut snp_caller = SnpCaller::new(sample_count, Caller::new(Coding::Letters, 0.0));
        while reader.read_row(monitor)? {
            let invalid_index = snp_caller
                .push(reader.iter_allele_pairs(), |caller, alleles, stats| {
                    Some(caller.call_alleles(alleles?, stats))
                })?;
            if invalid_index.is_some() {
                return Err(reader.build_allele_pair_error());
            }
        }
        reader.into_genotype_table(snp_caller.finish())
    }
}

/// Reads the rows of a .ped or .tped, and collects the columns that precede the genotypes.
struct PedReader {
    table: Table,
    row: Record,
    metadata_columns: Vec<Column>,
    /// Whether both alleles are in one cell, as in "AG".
    is_compound: bool,
}

impl PedReader {
    fn open(path: &Path, metadata_column_count: usize, genotype_count: usize) -> Result<Self> {
        let standard_column_count = metadata_column_count + 2 * genotype_count;
        let compound_column_count = metadata_column_count + genotype_count;
        let table = Table::open_plink(path, &[standard_column_count, compound_column_count])?;
        let is_compound = table.column_names().len() == compound_column_count;
        let metadata_columns = vec![Column::default(); metadata_column_count];
        Ok(Self { table, row: Record::default(), metadata_columns, is_compound })
    }

    /// Returns false at the end of the file.
    fn read_row(&mut self, monitor: &JobMonitor) -> Result<bool> {
        monitor.check_cancelled()?;
        let has_row = self.table.read_row(&mut self.row)?;
        if has_row {
            self.table.push_cells(&self.row, &mut self.metadata_columns)?;
        }
        Ok(has_row)
    }

    /// Yields the genotypes of the current row, with `None` for a compound cell that is not two
    /// bytes long.
    #[inline(always)]
    fn iter_allele_pairs(&self) -> impl Iterator<Item = Option<[&[u8]; 2]>> {
        let mut cells = self.row.cells().skip(self.metadata_columns.len());
        std::iter::from_fn(move || {
            let cell = cells.next()?;
            Some(if self.is_compound {
                (cell.len() == 2).then(|| [&cell[..1], &cell[1..]])
            } else {
                Some([cell, cells.next()?])
            })
        })
    }

    fn build_allele_pair_error(&self) -> Error {
        let path = self.table.path().into();
        InputError::IncompleteAllelePair { path, line: self.row.line }.into()
    }

    fn into_genotype_table(self, calls: Result<CalledGenotypes>) -> Result<GenotypeTable> {
        let columns = self.metadata_columns.into_iter().map(Some).collect();
        GenotypeTable::new(&self.table, calls, columns, Vec::new())
    }
}
