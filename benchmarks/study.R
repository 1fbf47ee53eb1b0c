# Seconds that mirt needs for the GPCM of each CSV named on the command line, as JSON.
# Starting R, loading mirt, reading and recoding are not counted.
suppressPackageStartupMessages({
  library(mirt)
  library(jsonlite)
})

time_gpcm <- function(path) {
  points <- read.csv(path, row.names = 1)
  ranks <- as.data.frame(lapply(points, function(x) match(x, sort(unique(x))) - 1))
  ranks <- ranks[vapply(ranks, max, 0) > 0]
  seconds <- system.time(
    fit <- suppressWarnings(suppressMessages(mirt(ranks, 1, itemtype = "gpcm", verbose = FALSE)))
  )
  list(seconds = seconds[["elapsed"]], loglik = extract.mirt(fit, "logLik"))
}

paths <- commandArgs(trailingOnly = TRUE)
invisible(time_gpcm(paths[1]))  # The first call also loads and compiles code.
cat(toJSON(lapply(paths, time_gpcm), auto_unbox = TRUE, digits = 8), "\n")
