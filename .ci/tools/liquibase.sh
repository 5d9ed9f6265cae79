# Liquibase's makers ship it inside their npm package at this version.
npm install --silent --no-audit --no-fund --prefix "$TOOLS/liquibase" liquibase@4.28.1
export SQLKILN_TEST_LIQUIBASE="$TOOLS/liquibase/node_modules/liquibase/dist/liquibase/liquibase"
