from . import eval_items as eval_items
from .eval_items import (
    eval_fields as eval_fields,
    items_to_screen as items_to_screen,
    question_texts as question_texts,
)
from .ngrams.text import (
    Overlap as Overlap,
    contamination_overlap as contamination_overlap,
    text_hash as text_hash,
)
from .parallel import (
    ComparisonProgress as ComparisonProgress,
    Executor as Executor,
    Progress as Progress,
)
from .results import (
    EvalItem as EvalItem,
    Flag as Flag,
    Passage as Passage,
    Rewording as Rewording,
    RunCount as RunCount,
    Scan as Scan,
    ScannedItem as ScannedItem,
    SharedGram as SharedGram,
    Skipped as Skipped,
    Status as Status,
    with_earlier_rewordings as with_earlier_rewordings,
)
from .scanning import CorpusFile as CorpusFile, corpus_files as corpus_files, scan as scan
