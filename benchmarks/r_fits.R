# Fits the tables that r_fits.py wrote into a folder, and prints a line of JSON for each.
# A table has the outcome y and one column of levels for each term. Its file name ends in the function to use.

suppressWarnings(suppressPackageStartupMessages({library(lme4); library(glmmTMB); library(ordinal)}))

fit <- function(program, table, terms) {
  random <- sprintf("(1 | %s)", terms)
  if (program == "lmer") return(list(run = function() lmer(reformulate(random, "y"), table), constant = 0))
  if (program == "clmm") {
    table$y <- ordered(table$y)
    return(list(run = function() clmm(reformulate(c("1", random), "y"), data = table, Hess = FALSE), constant = 0))
  }
  # Counts are several times faster to fit than rows. Their likelihood has binomial coefficients, which ours has not.
  counts <- aggregate(data.frame(yes = table$y, no = 1 - table$y), table[terms], sum)
  formula <- reformulate(random, quote(cbind(yes, no)))
  list(
    run = function() match.fun(program)(formula, data = counts, family = binomial),
    constant = sum(lchoose(counts$yes + counts$no, counts$yes))
  )
}

for (path in sort(list.files(commandArgs(trailingOnly = TRUE)[1], full.names = TRUE))) {
  table <- read.csv(path)
  terms <- setdiff(names(table), "y")
  table[terms] <- lapply(table[terms], factor)
  program <- tools::file_ext(path)
  job <- fit(program, table, terms)
  result <- tryCatch({
    seconds <- system.time(model <- suppressMessages(suppressWarnings(job$run())))[["elapsed"]]
    variances <- switch(program, glmmTMB = VarCorr(model)$cond, clmm = ordinal::VarCorr(model), lme4::VarCorr(model))
    list(
      version = packageDescription(switch(program, glmmTMB = program, clmm = "ordinal", "lme4"))$Version,
      log_likelihood = (if (program == "glmmTMB") -model$fit$objective else as.numeric(logLik(model))) - job$constant,
      variances = I(unname(vapply(variances[terms], as.numeric, 0))),
      seconds = seconds
    )
  }, error = function(error) list(error = conditionMessage(error)))
  cat(jsonlite::toJSON(result, auto_unbox = TRUE, digits = NA), "\n", sep = "")
}
