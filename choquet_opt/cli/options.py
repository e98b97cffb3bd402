"""Options that several commands share."""

from typing import Annotated

from typer import Option

Json = Annotated[bool, Option("--json", help="Print JSON.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress.")]
Header = Annotated[bool | None, Option("--header/--no-header", help="Whether the first row names the columns.")]
Names = Annotated[str | None, Option(metavar="A,B,...", help="Names for the columns of a file without a header.")]
Separator = Annotated[str | None, Option(metavar="CHAR", help="Between cells, such as ';' or tab.")]
Decimal = Annotated[str | None, Option(metavar="CHAR", help="The decimal mark, '.' or ','.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")]
