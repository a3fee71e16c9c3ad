{{- define "shop.mode" -}}
{{- $_ := set . "mode" (ternary "solo" "off" .Values.worker.enabled) -}}
{{- end -}}
