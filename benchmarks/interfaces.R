# Usage: Rscript interfaces.R EXAM.csv. What an R user does: load mirt, read the file, fit a GPCM.
suppressMessages(library(mirt))
scores <- read.csv(commandArgs(trailingOnly = TRUE)[1], row.names = 1)
fit <- suppressMessages(mirt(scores, 1, "gpcm", verbose = FALSE))
