"""Patterns for what a cell of a paper's table says, which both polars and `re` read."""

OURS = r"(?i)\b(our|ours|proposed|this (work|paper))\b"
SPLIT = r"(?i)\b(train(ing)?|dev|development|val|valid|validation|test|(mis)?matched)(\b|\d)"
METRIC = (
    r"(?i)\b(\w+ ?@ ?(\d+|k|iou)|acc(uracy)?|err(ors?)?|f-?(1|score|measure)|(sacre)?bleu(-\d)?|m?iou"
    r"|[wc]er|ppl|pck|mpjpe"
    r"|exact[- ]match|rouge(-?[12l])?|perplexity|mrr|auc|auroc|recall|prec(ision)?|r?mse|mae|nll|fid|psnr|ssim|meteor"
    r"|(?-i:[mM]?A[PR]|[PLT]ER|EM)|dice|lpips|cmc|cider|ndcg|bp[bc]|(top|rank)[- ]?\d|r-?(1|2|5|10|l))(\d+|\b)"
)
COUNT = (
    r"(?i)#|\b(param\w*|size|year|layers?|dim\w*|depth|width|epochs?|steps|iter\w*|batch|cost|\w?flops?|memory|tokens"
    r"|time|hours|images|examples|samples|pre-?train\w*)\b"
)
# How a dataset was used or summed up, which is no part of it.
SETTING = r"(?i)\b((\d+|zero|one|few|k)[- ]?(shots?|ways?|tasks?|folds?)|avg|average|mean|std)\b"
COINED = r"\w[A-Z]|[A-Za-z]-?\d"  # a name such as `SQuAD` or `Set5`, which is no ordinary word
