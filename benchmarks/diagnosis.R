# Fits the paper's network with CDM's gdina: Rscript diagnosis.R SCORES.csv Q_MATRIX.csv
suppressMessages(library(CDM))
arguments <- commandArgs(trailingOnly = TRUE)
scores <- read.csv(arguments[1])
q_matrix <- as.matrix(read.csv(arguments[2]))

# Main effects alone make the skills independent, as the paper's misconceptions are.
skills <- as.matrix(expand.grid(rep(list(0:1), ncol(q_matrix))))
settings <- list(
  independent = list(skillclasses = skills, reduced.skillspace = TRUE, Z.skillspace = cbind(1, skills)),
  default = list()
)
results <- lapply(settings, function(extra) {
  run <- function() do.call(gdina, c(list(scores, q_matrix, progress = FALSE, calc.se = FALSE), extra))
  seconds <- c()
  while (length(seconds) < 5 && sum(seconds) < 3) {
    seconds <- c(seconds, system.time(fit <- run())[["elapsed"]])
  }
  list(seconds = median(seconds), loglik = fit$loglike, iterations = fit$iter, parameters = fit$Npars)
})
cat(jsonlite::toJSON(results, auto_unbox = TRUE, digits = NA), "\n")
