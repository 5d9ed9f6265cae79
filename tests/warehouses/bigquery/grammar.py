"""ZetaSQL, which BigQuery is built on."""

from zetasql.api import Analyzer, CatalogBuilder
from zetasql.core import ZetaSqlLocalService
from zetasql.types import AnalyzerOptions, LanguageOptions, ProductMode, ZetaSQLBuiltinFunctionOptions


class ZetaSQL:
    def __init__(self):
        self.service = ZetaSqlLocalService.get_instance()
        self.language = LanguageOptions.maximum_features()
        self.language.product_mode = ProductMode.PRODUCT_EXTERNAL
        self.language.reserved_keywords = ["QUALIFY"]
        functions = ZetaSQLBuiltinFunctionOptions(language_options=self.language)
        self.catalog = CatalogBuilder("empty").with_builtin_functions(functions).build()

    def parse(self, script):
        """Raises unless the script is well formed."""
        self.service.parse(sql_statement=script, options=self.language, allow_script=True)

    def column_types(self, query):
        """Raises unless the query's names and types are right. It can read no table."""
        statement = Analyzer(AnalyzerOptions(language_options=self.language), self.catalog).analyze_statement(query)
        kinds = (output.column.type.type_kind.name.removeprefix("TYPE_") for output in statement.output_column_list)
        return [kind.replace("DOUBLE", "FLOAT64") for kind in kinds]

    def value(self, expression):
        """A constant of type STRING, as the reference implementation computes it."""
        options = AnalyzerOptions(language_options=self.language)
        reply = self.service.evaluate_query(sql=f"select {expression}", options=options, simple_catalog=self.catalog)
        return reply.content.table_data.row[0].cell[0].string_value
