"""The one way from a file to a table, whether it holds a matrix, measurements, a log or texts.

    bytes -> text -> grid of cells -> layout -> typed columns -> roles -> what the numbers prove

A workbook joins at the grid. Parquet, JSON and data frames join at the typed columns. A guess
stands only if the file proves it, and where two readings remain the reader stops and names both.
"""
