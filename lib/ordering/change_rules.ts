import { InputError } from "../base/errors.ts";
import { textField } from "../resource/fields.ts";
import { groupKind, groupOf, type Resource } from "../resource/resource.ts";
import { KIND } from "../model/kinds.ts";

export type ChangeRule = {
  subject: "upsert" | "delete";
  direction: "before" | "after";
  target: "upserting" | "deleting";
  group: string;
};

const RULE = /^(upsert|delete) (before|after) (upserting|deleting) (\S+)$/;
const GROUP_NAME = /^([a-z0-9]([-a-z0-9.]*[a-z0-9])?\/)?[A-Za-z0-9]([-\w.]*[A-Za-z0-9])?$/;

/** The values of an annotation and of its `NAME.anything` siblings. */
export function annotationFamily(resource: Resource, name: string): string[] {
  const { annotations = {} } = resource.metadata;
  return Object.keys(annotations).filter((key) => key === name || key.startsWith(`${name}.`)).sort()
    .map((key) => annotations[key]);
}

export function parseChangeRule(text: string, resource: Resource): ChangeRule {
  const match = RULE.exec(text);
  if (!match) {
    throw new InputError(
      "Expected change rule annotation value to have format " +
        `'(upsert|delete) (before|after) (upserting|deleting) (change-group)', but was '${text}'`,
    );
  }
  const [, subject, direction, target, group] = match;
  return { subject, direction, target, group: groupName(group, resource) } as ChangeRule;
}

/** A group's name for one object, with its placeholders filled in. Only the written part has to be a valid name. */
export function groupName(template: string, resource: Resource): string {
  if (!GROUP_NAME.test(template.replace(/\{[^{}]*\}/g, "x"))) {
    throw new InputError(
      `Expected change group name '${template}' to be a qualified name: an optional DNS name and '/', then letters, ` +
        "digits, '-', '_' or '.'",
    );
  }
  return template.replace(/\{([^{}]*)\}/g, (whole, name: string) => {
    const value = placeholder(name, resource);
    if (value === undefined) throw new InputError(`Expected placeholder '${whole}' in '${template}' to be a known one`);
    if (value === "") {
      throw new InputError(`Expected placeholder '${whole}' in '${template}' to have a non-empty value`);
    }
    return value;
  });
}

function placeholder(name: string, resource: Resource): string | undefined {
  const definition = groupKind(resource) === KIND.crd ? resource : undefined;
  switch (name) {
    case "api-group":
      return groupOf(resource.apiVersion);
    case "kind":
      return resource.kind;
    case "name":
      return resource.metadata.name ?? resource.metadata.generateName;
    case "namespace":
      return resource.metadata.namespace ?? "";
    case "crd-group":
      return textField(definition, "spec", "group") ?? "";
    case "crd-kind":
      return textField(definition, "spec", "names", "kind") ?? "";
  }
}
