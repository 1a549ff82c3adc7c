# lme4 as a contender of the speed benchmark: speed_worker.R FILE FORMULA.
# It loads the table and prints its version. Then it answers each line on stdin with a timed fit, as JSON.

suppressPackageStartupMessages(library(lme4))

say <- function(...) {
  cat(jsonlite::toJSON(list(...), auto_unbox = TRUE, digits = NA), "\n", sep = "")
  flush(stdout())
}

arguments <- commandArgs(trailingOnly = TRUE)
formula <- as.formula(arguments[2])
table <- read.csv(arguments[1], stringsAsFactors = TRUE)[all.vars(formula)]
# The derivative check after the fit changes no estimate, and is work that we don't do either.
control <- lmerControl(calc.derivs = FALSE, check.conv.singular = "ignore")

say(version = sprintf("%s (R %s)", packageDescription("lme4")$Version, getRversion()))
requests <- file("stdin", open = "r")
while (length(readLines(requests, n = 1))) {
  start <- Sys.time()
  criterion <- REMLcrit(suppressWarnings(lmer(formula, table, REML = TRUE, control = control)))
  say(seconds = as.numeric(Sys.time() - start, units = "secs"), criterion = criterion)
}
