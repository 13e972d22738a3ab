"""Metrics computed from outputs or repeats: accuracy, macro-F1, recall, BLEU, chrF, WER, pass@k."""
