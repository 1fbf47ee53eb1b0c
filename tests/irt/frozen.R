# Writes frozen.json from the simulated ranks. In this folder: Rscript frozen.R
suppressMessages(library(mirt))
ranks <- read.csv("simulated_ranks.csv")
frozen <- list(mirt = as.character(packageVersion("mirt")))
for (type in c("gpcm", "graded")) {
  fit <- mirt(ranks, 1, type, verbose = FALSE, TOL = 1e-8, quadpts = 121, SE = TRUE,
              SE.type = "Oakes", technical = list(NCYCLES = 5000))
  items <- lapply(coef(fit, printSE = TRUE)[1:6], function(item) item[, !is.na(item["SE", ])])
  scores <- fscores(fit, full.scores.SE = TRUE, quadpts = 121)[1:8, ]
  frozen[[type]] <- list(
    loglik = extract.mirt(fit, "logLik"),
    estimate = unname(unlist(lapply(items, function(item) item["par", ]))),
    se = unname(unlist(lapply(items, function(item) item["SE", ]))),
    students = unname(scores),
    information = testinfo(fit, matrix(c(-1, 0, 2))),
    thresholds = unname(coef(fit, IRTpars = TRUE)$Q3[1, -1])
  )
}
logits <- sapply(na.omit(ranks), function(x) qlogis(0.9 * (x - min(x)) / diff(range(x)) + 0.05))
frozen$factanal <- list(uniqueness = unname(factanal(logits, 1, control = list(opt = list(factr = 1e2)))$uniquenesses))
writeLines(jsonlite::toJSON(frozen, auto_unbox = TRUE, digits = 5, pretty = TRUE), "frozen.json")
