"""Patterns for what a cell of a paper's table says."""

OURS = r"(?i)\b(our|ours|proposed|this (work|paper))\b"
SPLIT = r"(?i)\b(train(ing)?|dev|development|val|valid|validation|test|(mis)?matched)(\b|\d)"
METRIC = (
    r"(?i)\b(acc(uracy)?|err(ors?)?|f-?(1|score|measure)|(sacre)?bleu|m?a[pr]|m?iou|[wcplt]er|em|exact match|ppl"
    r"|rouge(-?[12l])?|perplexity|mrr|auc|auroc|recall|prec(ision)?|r?mse|mae|nll|fid|psnr|ssim|meteor|cider|ndcg|bp[bc]"
    r"|top-?\d|\p{L}+ ?@ ?\w+)(\b|\d+)"
)
COINED = r"\p{L}\p{Lu}|\p{L}-?\d"  # a name such as `SQuAD` or `Set5`, which is no ordinary word
