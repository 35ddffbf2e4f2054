// The one rule of typescript-eslint's strict set that oxlint lacks.
const noUnusedDestructureTypeProperties = {
  create: (context) => ({
    ObjectPattern({ properties, typeAnnotation }) {
      const members = typeAnnotation?.typeAnnotation.members ?? [];
      if (properties.some(({ type, computed }) => type === "RestElement" || computed)) return;
      const nameOf = ({ key }) => key?.name ?? key?.value;
      const taken = new Set(properties.map(nameOf));
      for (const member of members.filter((member) => member.key && !taken.has(nameOf(member))))
        context.report({ node: member, message: `${nameOf(member)} is declared, but never destructured.` });
    },
  }),
};

export default {
  meta: { name: "surgkit" },
  rules: { "no-unused-destructure-type-properties": noUnusedDestructureTypeProperties },
};
