{{- define "kit.name" -}}
{{- .Values.fullnameOverride | default (printf "%s-%s" .Release.Name .Chart.Name) | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "kit.render" -}}
{{- tpl (ternary .value (toYaml .value) (kindIs "string" .value)) .context -}}
{{- end -}}
