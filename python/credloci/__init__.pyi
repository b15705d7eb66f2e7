# The public names. lazy-loader reads this stub at run time, so it is their only list.

from . import plot as plot
from ._utils.choices import backends as backends, scores as scores
from .data.dataset import Dataset as Dataset
from .epistasis.assessment.api import assess as assess
from .epistasis.assessment.interaction_map import (
    InteractionMap as InteractionMap,
    finemap_interactions as finemap_interactions,
)
from .epistasis.beam import beam_search as beam_search
from .epistasis.estimate import (
    Estimate as Estimate,
    check_permutations as check_permutations,
    estimate_scan as estimate_scan,
)
from .epistasis.exhaustive import scan as scan
from .epistasis.inflation import Inflation as Inflation, compute_inflation as compute_inflation
from .epistasis.mdr import MdrResult as MdrResult, mdr as mdr
from .epistasis.merging import merge as merge
from .epistasis.prediction import RiskModel as RiskModel, fit_model as fit_model
from .epistasis.result import ScanResult as ScanResult
from .epistasis.scoring import score as score, table as table
from .epistasis.serialization import read_scan as read_scan
from .epistasis.two_stage import TwoStageResult as TwoStageResult, two_stage as two_stage
from .errors import (
    CredlociError as CredlociError,
    InputError as InputError,
    TooLargeError as TooLargeError,
)
from .examples import example_cohort as example_cohort, example_locus as example_locus
from .execution.dask import connect as connect
from .execution.units import parse_shard as parse_shard
from .finemapping.api import finemap as finemap, log_bayes_factor as log_bayes_factor
from .finemapping.association import finemap_genotypes as finemap_genotypes
from .finemapping.batch.api import finemap_loci as finemap_loci
from .finemapping.batch.clumping import find_loci as find_loci
from .finemapping.batch.result import LociResult as LociResult
from .finemapping.finemap_compat.api import run_master_file as run_master_file
from .finemapping.inputs import harmonise as harmonise
from .finemapping.result import FinemapResult as FinemapResult
from .io.configurations import read_configuration_priors as read_configuration_priors
from .io.genes import read_genes as read_genes
from .io.genotypes.api import read_genotypes as read_genotypes
from .io.genotypes.formats import is_genotype_file as is_genotype_file
from .io.input_files import list_input_files as list_input_files
from .io.inspection import (
    SumstatsInspection as SumstatsInspection,
    inspect_sumstats as inspect_sumstats,
)
from .io.ld.api import read_ld as read_ld
from .io.lists import read_names as read_names
from .io.regions import read_regions as read_regions
from .io.sumstats import read_sumstats as read_sumstats
from .ld.compute import compute_ld as compute_ld
from .ld.matrix import LdMatrix as LdMatrix
from .output.display import format_table as format_table
from .output.tables import (
    check_output as check_output,
    iter_tsv as iter_tsv,
    write_table as write_table,
)
from .report.api import check_report as check_report, write_report as write_report
from .simulation.cohorts import Simulation as Simulation, simulate as simulate
from .simulation.model_files import read_models as read_models
from .simulation.models import PenetranceModel as PenetranceModel, pure_models as pure_models
from .simulation.result import StudyResult as StudyResult
from .simulation.study import study as study

__version__: str
