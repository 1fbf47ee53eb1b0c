"""The local web page: a thin layer over the library and the report's templates."""
