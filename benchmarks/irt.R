# Usage: Rscript irt.R PEER MODEL RANKS.csv. Prints the seconds of the fit alone, and its likelihood.
arguments <- commandArgs(trailingOnly = TRUE)
peer <- arguments[1]
model <- arguments[2]
ranks <- read.csv(arguments[3])
suppressMessages(library(peer, character.only = TRUE))

fit <- function(ranks) {
  if (peer == "TAM") {
    return(-tam.mml.2pl(ranks, irtmodel = "GPCM", verbose = FALSE)$deviance / 2)
  }
  itemtype <- if (model == "grm") "graded" else "gpcm"
  extract.mirt(mirt(ranks, 1, itemtype, verbose = FALSE), "logLik")
}
quietly <- function(ranks) tryCatch(suppressMessages(suppressWarnings(fit(ranks))), error = function(e) NA)

set.seed(1)
ability <- rnorm(60)
invisible(quietly(as.data.frame(replicate(4, findInterval(ability + rnorm(60), c(-0.5, 0.5))))))  # loads lazy code
seconds <- c()
while (sum(seconds) < 1 && length(seconds) < 5) {
  start <- Sys.time()
  loglik <- quietly(ranks)
  seconds <- c(seconds, as.numeric(Sys.time() - start, units = "secs"))
}
cat("\n", jsonlite::toJSON(list(seconds = median(seconds), loglik = loglik), auto_unbox = TRUE, digits = NA, na = "null"), "\n", sep = "")
