export const FORMULA_ERROR =
  /^(#(REF!|N\/A|VALUE!|NAME\?|DIV\/0!|NULL!|NUM!|SPILL!|CALC!|ERROR!|BEZUG!|WERT!|NV|VALEUR!|NOM\?|¡REF!|¡VALOR!)|Err:5\d\d)$/i;

/** How Ironic shows a secret. */
export const MASK = "******";

const STAND_INS: [RegExp, string][] = [
  [/^\$ANSIBLE_VAULT/, "is encrypted; decrypt it with ansible-vault first"],
  [/^ENC\[\w+,/, "is encrypted; decrypt it with sops first"],
  [
    /\{\{ ?[\w.$'"(-][^{}]{0,300}\}\}|\{% [^%]{0,300}%\}/,
    "is an Ansible template, or the like; put the value itself in the file",
  ],
  [
    /\$\{[a-z_][\w.]+(:?[-=?][^{}]{0,100})?\}|^\$\([a-z_].*\)$|^%[a-z_]{4,}%$|^%\(\w+\)s$/i,
    "is a variable that was never filled in; put the value itself in the file",
  ],
  [
    /^\$([A-Z]+(_[A-Z\d]+)+|PASS(WORD)?|USER(NAME)?)$/,
    "is a variable that was never filled in; put the value itself in the file",
  ],
  [/^[*•]{5,}$/, "is masked with asterisks; put the value itself in the file"],
  [
    /^<{1,2}[a-z][\w .:/-]+>{1,2}$|^x{5,}$|^\[?(redacted|placeholder|tbd|todo|replace[ _-]?me|change[ _-]me)\]?$|^\?{2,}$/i,
    "is a placeholder; put the value itself in the file",
  ],
];

/** Why a text only stands for a value, if it does. The reason quotes nothing that could be a password. */
export function whyPlaceholder(text: string): string | undefined {
  if (FORMULA_ERROR.test(text)) return `holds the formula error ${text}; correct it in the sheet`;
  return STAND_INS.find(([pattern]) => pattern.test(text))?.[1];
}
