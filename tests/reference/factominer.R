# Writes factominer.json from table.csv, a generated table. Run it in this folder with Rscript.
library(FactoMineR)
table <- read.csv("table.csv", row.names = 1, stringsAsFactors = TRUE)
numbers <- c("a", "b", "c", "d")
counts <- c("n1", "n2", "n3", "n4")
kinds <- c("colour", "size", "answer")
first <- function(x) unname(as.matrix(x)[, 1:2, drop = FALSE])
last <- 23:24

figures <- function(fit, columns, rows) {
  list(
    eigenvalues = unname(fit$eig[1:2, 1]), percent = unname(fit$eig[1:2, 2]),
    coordinates = first(columns$coord), contributions = first(columns$contrib),
    cos2 = first(columns$cos2), row_coordinates = first(rows$coord),
    row_contributions = first(rows$contrib), row_cos2 = first(rows$cos2)
  )
}
pca <- function(...) {
  fit <- PCA(table[numbers], graph = FALSE, ...)
  c(figures(fit, fit$var, fit$ind), list(correlations = first(fit$var$cor)))
}
ca <- function(...) {
  fit <- CA(table[counts], graph = FALSE, ...)
  figures(fit, fit$col, fit$row)
}
mca <- function(...) {
  fit <- MCA(table[kinds], graph = FALSE, ...)
  c(figures(fit, fit$var, fit$ind), list(correlation_ratios = first(fit$var$eta2)))
}
famd <- function(...) {
  fit <- FAMD(table[c(numbers, kinds)], graph = FALSE, ...)
  columns <- Map(rbind, fit$quanti.var[c("coord", "contrib", "cos2")], fit$quali.var[c("coord", "contrib", "cos2")])
  c(figures(fit, columns, fit$ind), list(correlation_ratios = first(fit$var$coord)))
}
extras <- function(columns, rows) {
  list(
    coordinates = do.call(rbind, lapply(columns, function(x) first(x$coord))),
    cos2 = do.call(rbind, lapply(columns, function(x) first(if (is.null(x$cos2)) x$coord^2 else x$cos2))),
    scores = first(rows$coord), row_cos2 = first(rows$cos2)
  )
}
extra_pca <- PCA(table[c(numbers, "n1", "colour")], scale.unit = FALSE, quanti.sup = 5, quali.sup = 6, ind.sup = last, graph = FALSE)
extra_ca <- CA(table[counts], col.sup = 4, row.sup = last, graph = FALSE)
extra_mca <- MCA(table[c(kinds, "a")], quali.sup = 2, quanti.sup = 4, ind.sup = last, graph = FALSE)
unrotated <- prcomp(table[numbers], scale. = TRUE)

jsonlite::write_json(list(
  pca = pca(), unscaled = pca(scale.unit = FALSE), weighted_pca = pca(row.w = table$w, col.w = 1:4),
  ca = ca(), weighted_ca = ca(row.w = table$w), mca = mca(), weighted_mca = mca(row.w = table$w),
  famd = famd(), weighted_famd = famd(row.w = table$w),
  extra_pca = c(extras(list(extra_pca$quanti.sup, extra_pca$quali.sup), extra_pca$ind.sup), list(v_test = first(extra_pca$quali.sup$v.test))),
  extra_ca = extras(list(extra_ca$col.sup), extra_ca$row.sup),
  extra_mca = extras(list(extra_mca$quanti.sup, extra_mca$quali.sup), extra_mca$ind.sup),
  varimax = first(unclass(varimax(first(unrotated$rotation) %*% diag(unrotated$sdev[1:2]), eps = 1e-14)$loadings))
), "factominer.json", digits = I(9))
