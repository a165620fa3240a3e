import unittest

from gosource import Scope


def extend(scope, cell, label="cell[1]"):
    return scope.extended(cell, label, lambda path: path.split("/")[-1])


class ScopeTest(unittest.TestCase):
    def test_declarations_and_imports_last(self):
        first = 'import (\n\t"sort"\n\tu "unicode"\n)\ntype T int\nfunc (t T) Up() rune {\n\treturn u.ToUpper(\'}\')\n}\nx := 1'
        scope, _ = extend(Scope({}), first)
        _, program = extend(scope, "println(T(1).Up())", "cell[2]")
        self.assertIn("//line cell[1]:6:1\nfunc (t T) Up()", program)
        self.assertIn("func main() {\n//line cell[2]:1:1\nprintln", program)
        self.assertIn('import u "unicode"', program)
        self.assertNotIn("sort", program)
        self.assertNotIn("x := 1", program)

    def test_a_type_declared_again_loses_its_methods(self):
        scope, _ = extend(Scope({}), "type T int\nfunc (T) Old() {}\nfunc main() {}")
        _, program = extend(scope, "type T string")
        self.assertEqual((program.count("type T"), program.count("Old"), program.count("func main")), (1, 0, 1))

    def test_a_variadic_parameter_gets_its_import(self):
        _, program = extend(Scope({"ops": "our/ops"}), "func f(phases ...ops.Weighted) {}")
        self.assertIn('import ops "our/ops"', program)

    def test_a_function_literal_is_a_statement(self):
        scope, _ = extend(Scope({}), 'func() { println("{") }()\ngo func() {}()')
        self.assertEqual(scope.declarations, {})
