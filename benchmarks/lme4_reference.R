# Fits the designs that lme4_reference.py wrote into a folder, and prints a line of JSON for each.
# A design is a CSV file with the outcome y and one column of levels for each term.

suppressPackageStartupMessages(library(lme4))

fit <- function(table, terms, start = NULL, ...) {
  formula <- reformulate(sprintf("(1 | %s)", terms), response = "y")
  # Zero variances are expected here, and the derivative checks change no estimate.
  control <- lmerControl(calc.derivs = FALSE, check.conv.singular = "ignore", ...)
  suppressWarnings(lmer(formula, table, REML = TRUE, start = start, control = control))
}

for (path in sort(list.files(commandArgs(trailingOnly = TRUE)[1], full.names = TRUE))) {
  table <- read.csv(path)
  terms <- setdiff(names(table), "y")
  table[terms] <- lapply(table[terms], factor)

  default <- fit(table, terms)
  tight <- fit(
    table, terms,
    start = list(theta = unname(getME(default, "theta"))),
    optimizer = "bobyqa", optCtrl = list(rhobeg = 0.05, rhoend = 1e-8, maxfun = 2000)
  )
  best <- if (REMLcrit(tight) < REMLcrit(default)) tight else default
  result <- list(
    version = packageDescription("lme4")$Version,
    default = REMLcrit(default),
    best = REMLcrit(best),
    variances = I(unname(vapply(VarCorr(best)[terms], as.numeric, 0))),
    residual = sigma(best)^2
  )
  cat(jsonlite::toJSON(result, auto_unbox = TRUE, digits = NA), "\n", sep = "")
}
